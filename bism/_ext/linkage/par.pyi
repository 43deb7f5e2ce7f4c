from typing import Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from bism._ext.workspace import Workspace

@disjoint_base
class Rows:
    def __new__(cls, workspace: Workspace, capacity: int, *arguments: object) -> Self: ...

def least_symmetric_cell(matrix: NDArray[np.float64]) -> tuple[int, int, float]: ...
def partition_matrix(
    workspace: Workspace, matrix: NDArray[np.float64], alpha: float
) -> list[list[int]]: ...
