from typing import final

from bism._ext.hybrid.part import Commons, Job, Part

@final
class Resolve(Job): ...

@final
class Neighbours(Part):
    def __init__(self, commons: Commons, enabled: bool) -> None: ...
