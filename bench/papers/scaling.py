"""First paper, Figure 5: bisected evaluations of BISM and hBOA on hierarchical functions."""

import bism
from bench.papers.study import cell, exponent, log_plot, panels
from bism import problems

METHODS = {"BISM": bism.BISM.paper, "hBOA": bism.HBOA.paper}


def run(study):
    families = [
        ("HIFF", problems.hiff, study.sizes([32, 64, 128], [256])),
        ("HTrap1", problems.htrap1, study.sizes([27, 81], [243])),
        ("HTrap2", problems.htrap2, study.sizes([27, 81], [243])),
    ]
    figure, axes = panels(len(families))
    rows = []
    for ax, (name, make, sizes) in zip(axes, families, strict=True):
        curves, starts = {label: {} for label in METHODS}, dict.fromkeys(METHODS, 64)
        for n_bits in sizes:
            cells = []
            for label, method in METHODS.items():
                size, evaluations = study.bisected(
                    label, make(n_bits, scramble=1), method, start=starts[label]
                )
                curves[label][n_bits], starts[label] = evaluations, 2 * (size or 32)
                cells.append(cell(size, evaluations))
            first, second = (curve[n_bits] for curve in curves.values())
            rows.append([f"{name} {n_bits}", *cells, first and second and f"{first / second:.2f}"])
        rows.append([f"{name}, exponent", *map(exponent, curves.values()), ""])
        log_plot(
            ax, {f"{k}, slope {exponent(c)}": c for k, c in curves.items()}, name, "evaluations"
        )
    title = "Population / mean evaluations for 10 of 10 runs"
    study.table("scaling", title, ["Problem", *METHODS, "BISM / hBOA"], rows)
    study.plot("scaling", figure)
