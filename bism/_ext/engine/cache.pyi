from typing import final

@final
class Cache:
    def __init__(self, max_bytes: int) -> None: ...
