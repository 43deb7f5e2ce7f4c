from typing import final

from bism._ext.hybrid.part import Commons, Job, Part

@final
class Trade(Job): ...

@final
class Trades(Part):
    def __init__(self, commons: Commons) -> None: ...
