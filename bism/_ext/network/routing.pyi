import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism._ext.network.graphs import Graphs
from bism._ext.population import Population
from bism._ext.workspace import Workspace

def refitted(
    workspace: Workspace, graphs: Graphs, population: Population, n_threads: int
) -> Graphs: ...
def sample(
    workspace: Workspace,
    networks: list[Graphs],
    counts: list[int],
    random: Random,
    least: float,
    n_threads: int,
) -> NDArray[np.uint64]: ...
def log_likelihoods(
    workspace: Workspace, graphs: Graphs, population: Population, n_threads: int
) -> NDArray[np.float64]: ...
