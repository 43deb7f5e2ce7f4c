from typing import Any

from numpy.typing import ArrayLike
from typing_extensions import disjoint_base

@disjoint_base
class Objective:
    @property
    def n_bits(self) -> int: ...
    @property
    def n_objectives(self) -> int: ...
    @property
    def n_constraints(self) -> int: ...
    def __call__(self, strings: ArrayLike) -> Any: ...
