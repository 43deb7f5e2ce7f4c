from typing import Any, final

from bism.spaces import Space

@final
class Points:
    def __init__(self, space: Space, dtype: Any) -> None: ...
    @property
    def space(self) -> Space: ...
    @property
    def dtype(self) -> Any: ...
