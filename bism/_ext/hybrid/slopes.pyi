from typing import final

@final
class Slopes:
    def __init__(self, n_bits: int) -> None: ...
