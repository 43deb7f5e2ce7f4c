from typing import final

from bism._ext.hybrid.neighbours import Neighbours
from bism._ext.hybrid.part import Commons, Job, Part

@final
class Level: ...

@final
class Mix(Job): ...

@final
class Pyramid(Part):
    def __init__(self, commons: Commons, neighbours: Neighbours) -> None: ...
