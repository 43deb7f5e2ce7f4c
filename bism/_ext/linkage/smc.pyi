from typing import Any

from numpy.typing import NDArray

from bism._ext.population import Population
from bism._ext.workspace import Workspace

def simultaneity(
    workspace: Workspace, population: Population, seed: int | None, n_threads: int
) -> NDArray[Any]: ...
def find_blocks(
    workspace: Workspace,
    population: Population,
    alpha: float,
    seed: int,
    keep_constant: bool,
    n_threads: int,
) -> list[list[int]]: ...
