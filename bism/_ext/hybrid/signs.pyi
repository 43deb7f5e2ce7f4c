from typing import final

@final
class Sighting: ...

@final
class Signs:
    def __init__(self, n_bits: int) -> None: ...
