from typing import Any, final

from numpy.typing import DTypeLike, NDArray

@final
class Standings:
    def __init__(self, noisy: bool) -> None: ...
    @property
    def history(self) -> list[tuple[int, float]]: ...
    @property
    def has_values(self) -> bool: ...
    def summary(
        self, dtype: DTypeLike
    ) -> (
        tuple[NDArray[Any], list[list[float]], list[int], list[list[float]], bool, bool] | None
    ): ...
