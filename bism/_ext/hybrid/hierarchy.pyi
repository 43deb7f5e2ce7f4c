from typing import final

from bism._ext.hybrid.part import Job, Part

@final
class Climb(Job): ...

@final
class Hierarchy(Part): ...
