from typing import final

from bism._ext.hybrid.part import Commons, Job, Part

@final
class Probe(Job): ...

@final
class Surrogate(Part):
    def __init__(self, commons: Commons) -> None: ...
