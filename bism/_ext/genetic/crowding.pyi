import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism._ext.workspace import Workspace

def distinct_points(
    grades: NDArray[np.intc], workspace: Workspace
) -> tuple[NDArray[np.intc], NDArray[np.intc], NDArray[np.float64]]: ...
def rank_few(
    points: NDArray[np.float64], ranks: NDArray[np.intc], workspace: Workspace
) -> bool: ...
def crowding_distances(
    fitness: NDArray[np.float64],
    grades: NDArray[np.intc],
    ranks: NDArray[np.intc],
    random: Random,
    workspace: Workspace,
) -> NDArray[np.float64]: ...
def crowded_standings(
    ranks: NDArray[np.intc], distances: NDArray[np.float64], workspace: Workspace
) -> NDArray[np.intc]: ...
