from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Front:
    def __init__(self, limit: int) -> None: ...

def even_sample(points: NDArray[np.float64], most: int) -> list[int]: ...
