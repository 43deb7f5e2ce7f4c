from typing import final

from bism._ext.hybrid.part import Commons, Job, Part
from bism._ext.hybrid.surrogate import Surrogate

@final
class Verify(Job): ...

@final
class Solver(Part):
    def __init__(self, commons: Commons, surrogate: Surrogate) -> None: ...
