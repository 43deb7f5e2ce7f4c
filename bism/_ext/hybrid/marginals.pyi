from typing import final

from bism._ext.hybrid.part import Commons, Job, Part

@final
class Sample(Job): ...

@final
class Marginals(Part):
    def __init__(self, commons: Commons) -> None: ...
