from typing import final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import disjoint_base

from bism._ext.engine.objective import Objective

@disjoint_base
class Scrambled(Objective):
    def __init__(self, order: ArrayLike, flips: ArrayLike, /) -> None: ...

@final
class OneMax(Scrambled):
    def __init__(self, order: ArrayLike, flips: ArrayLike, with_zeros: bool, /) -> None: ...

@final
class LeadingOnes(Scrambled): ...

@final
class Traps(Scrambled):
    def __init__(
        self,
        order: ArrayLike,
        flips: ArrayLike,
        scores: list[int],
        divisor: float,
        mirrored: bool,
        /,
    ) -> None: ...

@final
class HIFF(Scrambled): ...

@final
class HTrap(Scrambled):
    def __init__(self, order: ArrayLike, flips: ArrayLike, f_low: float, /) -> None: ...

@final
class NK(Scrambled):
    def __init__(
        self, order: ArrayLike, flips: ArrayLike, tables: NDArray[np.float64], /
    ) -> None: ...
