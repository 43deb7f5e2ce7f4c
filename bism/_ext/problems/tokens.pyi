from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

class BadText(Exception): ...

def count_lines(text: bytes) -> int: ...
def read_numbers(
    text: bytes, comments: bytes, words: dict[bytes, float], top: int
) -> tuple[NDArray[np.float64], NDArray[np.intc]]: ...
def read_cells(
    text: bytes, delimiter: int, left: int, width: int, bit_of: Callable[[str], bool | None]
) -> NDArray[np.uint8]: ...
