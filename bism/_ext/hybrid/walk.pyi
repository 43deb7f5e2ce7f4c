from typing import final

from bism._ext.hybrid.part import Commons, Job, Part

@final
class Move(Job): ...

@final
class Walk(Part):
    def __init__(self, commons: Commons) -> None: ...
