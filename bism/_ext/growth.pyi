from typing import Self, final

from bism._ext.population import Population
from bism._ext.workspace import Workspace

@final
class Growth:
    def __new__(cls, workspace: Workspace, population: Population) -> Self: ...
