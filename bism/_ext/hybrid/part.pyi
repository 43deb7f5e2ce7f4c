from collections import deque
from typing import final

from typing_extensions import disjoint_base

from bism._ext.random import Random
from bism.measuring import ModelBuild

@final
class Commons:
    def __init__(
        self, n_bits: int, random: Random, noisy: bool, builds: deque[ModelBuild]
    ) -> None: ...

@disjoint_base
class Job: ...

@disjoint_base
class Part:
    def __init__(self, commons: Commons) -> None: ...
    @property
    def spent(self) -> int: ...
