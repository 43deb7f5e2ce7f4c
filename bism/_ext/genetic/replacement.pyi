import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism._ext.workspace import Workspace

def restricted_tournament(
    strings: NDArray[np.uint64],
    standings: NDArray[np.intc],
    n_members: int,
    window: int,
    random: Random,
    workspace: Workspace,
    ranks: NDArray[np.intc] | None = None,
    points: NDArray[np.intc] | None = None,
) -> NDArray[np.intc]: ...
