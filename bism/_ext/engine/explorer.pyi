from typing import final

from bism._ext.random import Random

@final
class Explorer:
    def __init__(self, n_bits: int, random: Random) -> None: ...
