from typing import final

import numpy as np
from numpy.typing import NDArray

LOG_BYTES: int

@final
class Log:
    def __init__(self, max_bytes: int) -> None: ...
    @property
    def total(self) -> int: ...
    def arrays(
        self, n_bits: int, n_objectives: int
    ) -> tuple[NDArray[np.uint64], NDArray[np.float64], NDArray[np.bool_], NDArray[np.int64]]: ...

def keys_of(strings: NDArray[np.uint64]) -> NDArray[np.uint64]: ...
