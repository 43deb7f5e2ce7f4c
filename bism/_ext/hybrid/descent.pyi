from typing import final

from bism._ext.hybrid.goal import Goal
from bism._ext.hybrid.signs import Signs
from bism._ext.random import Random

@final
class Descent:
    def __init__(
        self, goal: Goal, signs: Signs, random: Random, n_bits: int, passes: int
    ) -> None: ...
