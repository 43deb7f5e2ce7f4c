from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from bism._ext.workspace import Workspace

BODIES: tuple[str, ...]

def supported_bodies() -> list[str]: ...
def simd_body() -> str: ...
def shared_ones(
    masks: NDArray[np.uint64], columns: NDArray[np.uint64], n_threads: int | None = 1
) -> NDArray[np.uint32]: ...

@final
class Panels:
    def __new__(
        cls, workspace: Workspace, capacity: int, n_words: int, n_threads: int | None = 1
    ) -> Self: ...
