from typing import Any

import numpy as np

class Bits(np.ndarray[Any, np.dtype[Any]]): ...
