from typing import final

from bism._ext.engine.front import Front
from bism._ext.hybrid.polynomial import Polynomial
from bism._ext.random import Random
from bism._ext.vector import Vector

@final
class Annealer:
    def __init__(
        self, model: Polynomial, free_bits: Vector, front: Front, random: Random
    ) -> None: ...
