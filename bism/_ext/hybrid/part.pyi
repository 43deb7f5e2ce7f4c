from typing import final

from typing_extensions import disjoint_base

from bism._ext.random import Random

@final
class Commons:
    def __init__(self, n_bits: int, random: Random, noisy: bool) -> None: ...

@disjoint_base
class Job: ...

@disjoint_base
class Part:
    def __init__(self, commons: Commons) -> None: ...
    @property
    def spent(self) -> int: ...
