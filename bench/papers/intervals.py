"""Second paper, Figures 3 and 4: bisected evaluations by rebuild interval and size."""

import mohboa
from bench.papers.study import cell, exponent, log_plot, panels
from mohboa.problems import dec3_invdec3, onemax_zeromax

INTERVALS = (1, 2, 4, 6)
RUNS = 5


def families(study):
    """Each of the paper's problems, at each size."""
    return [
        [onemax_zeromax(n_bits, scramble=1) for n_bits in study.sizes([10, 20, 30], [40, 60])],
        [dec3_invdec3(n_bits, scramble=1) for n_bits in study.sizes([15, 30], [45, 60])],
    ]


def bisected(study, problem, interval):
    """In full mode the median of three bisections, since one with five runs is rough."""
    found = [
        study.bisected(
            f"mohBOA every {interval}",
            problem,
            mohboa.MOHBOA.paper,
            seed,
            runs=RUNS,
            start=8 * problem.n_bits,
            n_clusters=len(problem.target),
            rebuild_every=interval,
        )
        for seed in ((1, 2, 3) if study.full else (1,))
    ]
    return sorted(found, key=lambda each: each[1])[len(found) // 2]


def run(study):
    figure, axes = panels(2)
    rows = []
    for ax, family in zip(axes, families(study), strict=True):
        curves = {f"every {interval}": {} for interval in INTERVALS}
        for problem in family:
            found = [bisected(study, problem, interval) for interval in INTERVALS]
            for curve, (_, evaluations) in zip(curves.values(), found, strict=True):
                curve[problem.n_bits] = evaluations
            rows.append([f"{problem.name} {problem.n_bits}", *(cell(*each) for each in found)])
        rows.append([f"{family[0].name}, exponent", *map(exponent, curves.values())])
        log_plot(ax, curves, family[0].name, "evaluations")
    title = "Population / mean evaluations to the whole front in 5 of 5 runs, by rebuild interval"
    study.table("intervals", title, ["Problem", *INTERVALS], rows)
    study.plot("intervals", figure)
