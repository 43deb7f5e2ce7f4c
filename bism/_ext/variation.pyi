import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism._ext.workspace import Workspace

def block_crossover(
    parents: NDArray[np.uint64],
    blocks: list[list[int]],
    n_bits: int,
    random: Random,
    workspace: Workspace,
) -> NDArray[np.uint64]: ...
def mutate(strings: NDArray[np.uint64], n_bits: int, random: Random) -> None: ...
