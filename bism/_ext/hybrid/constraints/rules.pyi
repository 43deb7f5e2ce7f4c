from typing import final

from bism._ext.core.random import Random
from bism._ext.core.variables import Variables

@final
class Rules:
    def __init__(self, variables: Variables, random: Random) -> None: ...
