from typing import Any, final

from numpy.typing import DTypeLike, NDArray

@final
class Trial:
    @property
    def serial(self) -> int: ...
    @property
    def packed(self) -> bytes: ...

def strings_of(trials: list[Trial], n_bits: int, dtype: DTypeLike) -> NDArray[Any]: ...
