from collections.abc import Callable
from typing import TypeAlias, final

from typing_extensions import disjoint_base

from bism._ext.core.variables import Variables
from bism.strings import Floats, Packed

_Arrays: TypeAlias = tuple[Packed, Floats, Floats]

@disjoint_base
class Search:
    @property
    def n_bits(self) -> int: ...
    @property
    def variables(self) -> Variables: ...

@final
class Generations(Search):
    def __init__(
        self, variables: Variables, breed: Callable[[_Arrays, _Arrays], Packed | None]
    ) -> None: ...
    def of_variables(self, blocks: list[list[int]]) -> list[list[int]]: ...
