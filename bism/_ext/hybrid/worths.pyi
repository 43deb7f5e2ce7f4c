from typing import final

@final
class Worths:
    def __init__(self, n_bits: int) -> None: ...
