from typing import final

from bism._ext.engine.points import Points
from bism.checks import Functions

@final
class Screen:
    def __init__(self, constraints: Functions, vectorized: bool, points: Points) -> None: ...
