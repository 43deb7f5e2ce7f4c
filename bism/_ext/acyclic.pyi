from typing import Self, final

from bism._ext.workspace import Workspace

@final
class Edges:
    def __new__(cls, workspace: Workspace, n_bits: int, max_parents: int) -> Self: ...
