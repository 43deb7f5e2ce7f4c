from bism._ext.network.graphs import Graphs
from bism._ext.population import Population
from bism._ext.workspace import Workspace

def learn(
    workspace: Workspace,
    population: Population,
    merges: bool,
    max_parents: int,
    penalty: float | None,
    seed: int,
    n_threads: int,
    moves: list[tuple[str, int, int, int, float]] | None = None,
) -> Graphs: ...
