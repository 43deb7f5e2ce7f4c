"""First paper, Figure 4: the simultaneity matrix over a run."""

import bism
from bench.papers.study import SEED
from bism import plots, problems
from bism.profiling import run_with_snapshots


def run(study):
    rows = []
    for problem in problems.hiff(64), problems.htrap1(81), problems.htrap2(81):
        optimizer = bism.BISM.paper(
            problem.n_bits, direction="maximize", population_size=600, seed=SEED
        )
        _, snapshots = run_with_snapshots(optimizer, problem, 4, target=problem.target)
        figure = plots.generations(snapshots)
        figure.suptitle(f"{problem.name}, {problem.n_bits} bits")
        study.plot(f"matrix-{problem.name}", figure)
        found = [bism.building_blocks(strings, seed=SEED) for strings in snapshots.values()]
        rows.append([f"{problem.name} {problem.n_bits}", *map(len, found)])
    header = ["Problem", "At the start", "A third in", "Two thirds in", "At the optimum"]
    study.table("matrix", "Blocks that PAR finds over a run of BISM", header, rows)
