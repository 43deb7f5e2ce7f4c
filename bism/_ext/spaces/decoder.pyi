from enum import IntEnum
from typing import Any, final

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bism._ext.core.variables import Variables

class Form(IntEnum):
    VALUE = 0
    FLAGS = 1
    ARRAY = 2
    ITEMS = 3

@final
class Part:
    def __init__(
        self, name: str, form: Form, source: Any, start: int, count: int, shape: tuple[int, ...]
    ) -> None: ...

@final
class Decoder:
    def __init__(
        self, variables: Variables, parts: list[Part], named: bool, dtype: DTypeLike | None
    ) -> None: ...
    def points(self, strings: NDArray[np.uint64]) -> list[Any]: ...
