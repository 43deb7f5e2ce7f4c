import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism._ext.workspace import Workspace

def grade(
    fitness: NDArray[np.float64], violation: NDArray[np.float64], workspace: Workspace
) -> NDArray[np.intc]: ...
def best_first(
    standings: NDArray[np.intc], random: Random, workspace: Workspace
) -> NDArray[np.intc]: ...
