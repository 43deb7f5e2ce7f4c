import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism._ext.workspace import Workspace

def tournament(
    standings: NDArray[np.intc], random: Random, workspace: Workspace
) -> NDArray[np.intc]: ...
def rank_space(
    strings: NDArray[np.uint64],
    standings: NDArray[np.intc],
    count: int,
    batch: int,
    p: float,
    random: Random,
    workspace: Workspace,
    n_threads: int = 1,
) -> NDArray[np.intc]: ...
