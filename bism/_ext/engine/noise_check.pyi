from typing import final

@final
class NoiseCheck:
    def __init__(self) -> None: ...

def vary(first: float, second: float, scale: float) -> bool: ...
