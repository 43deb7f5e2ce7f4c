from typing import final

@final
class Trial:
    @property
    def serial(self) -> int: ...
    @property
    def packed(self) -> bytes: ...
