from collections.abc import Callable
from typing import Any, final

from numpy.typing import DTypeLike

@final
class Screen:
    def __init__(
        self, constraints: Callable[[Any], Any], vectorized: bool, dtype: DTypeLike
    ) -> None: ...
