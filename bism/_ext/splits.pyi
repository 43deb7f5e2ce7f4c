from typing import Self, final

from bism._ext.workspace import Workspace

@final
class Scorer:
    def __new__(
        cls, workspace: Workspace, n_strings: int, n_bits: int, penalty: float | None
    ) -> Self: ...
