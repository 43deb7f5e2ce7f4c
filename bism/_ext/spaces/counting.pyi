from typing import Any, final

import numpy as np

@final
class Bit:
    def __index__(self) -> int: ...

class Bits(np.ndarray[Any, np.dtype[Any]]): ...
