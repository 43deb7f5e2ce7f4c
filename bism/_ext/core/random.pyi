from typing import Self, final

import numpy as np
from numpy.typing import NDArray

@final
class Random:
    def __new__(cls, generator: np.random.Generator) -> Self: ...
    @property
    def generator(self) -> np.random.Generator: ...
    def strings(self, count: int, n_bits: int) -> NDArray[np.uint64]: ...
