from typing import final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bism._ext.engine.objective import Objective

@final
class Terms(Objective):
    def __init__(
        self,
        n_bits: int,
        literals: ArrayLike,
        ends: ArrayLike,
        weights: ArrayLike,
        offset: float,
        parity: bool,
        hard: ArrayLike | None,
        /,
    ) -> None: ...

@final
class Linear(Objective):
    def __init__(
        self,
        weights: NDArray[np.float64],
        offsets: ArrayLike,
        divisors: ArrayLike,
        n_constraints: int,
        /,
    ) -> None: ...
