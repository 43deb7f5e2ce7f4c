"""First paper, section 1: uniform crossover cannot mix traps, and linkage learning can."""

import bism
from bench.papers.study import cell, log_plot, panels

METHODS = {
    "simple GA": (bism.BISM.paper, {"alpha": 0, "max_population": 1024}),
    "BISM": (bism.BISM.paper, {}),
    "hBOA": (bism.HBOA.paper, {}),
}


def run(study):
    curves, rows = {label: {} for label in METHODS}, []
    for n_bits in study.sizes([10, 20, 30, 50], [100]):
        problem, row = bism.problems.trap(n_bits, scramble=1), [n_bits]
        for label, (method, settings) in METHODS.items():
            found = study.bisected(label, problem, method, max_evaluations=10**6, **settings)
            curves[label][n_bits] = found[1]
            row.append(cell(*found))
        rows.append(row)
    title = "Trap-5: population / mean evaluations for 10 of 10 runs; the GA gets up to 1,024"
    study.table("simple-ga", title, ["Bits", *METHODS], rows)
    figure, (ax,) = panels(1)
    log_plot(ax, curves, "trap-5", "evaluations")
    study.plot("simple-ga", figure)
