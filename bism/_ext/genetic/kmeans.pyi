import numpy as np
from numpy.typing import NDArray

from bism._ext.workspace import Workspace

def unit_coordinates(
    fitness: NDArray[np.float64], each_alone: bool, workspace: Workspace
) -> NDArray[np.float64]: ...
def nearest_centres(points: NDArray[np.float64], centres: NDArray[np.float64]) -> list[int]: ...
def k_means(
    points: NDArray[np.float64], k: int, max_rounds: int, workspace: Workspace
) -> tuple[list[NDArray[np.intc]], NDArray[np.float64]]: ...
