"""Second paper, section 5: the time that sporadic model building saves, and how that grows."""

import numpy as np

import bism
import mohboa
from bench.papers.intervals import INTERVALS, RUNS, bisected, families
from bench.papers.study import exponent, log_plot, panels


def model_time(problem, size, interval):
    """Means of successful runs: seconds in networks, evaluations, and seconds in ranking."""
    runs, seed = [], 0
    while len(runs) < RUNS and seed < 10 * RUNS:
        seed += 1
        optimizer = mohboa.MOHBOA.paper(
            problem.n_bits,
            direction="maximize",
            population_size=size,
            n_clusters=len(problem.target),
            rebuild_every=interval,
            seed=seed,
            n_threads=1,
        )
        with bism.measure(all_steps=True) as steps:
            result = optimizer.run(problem, target=problem.target)
        if result.stop_reason == "target":
            models = sum(step.seconds for step in steps if step.kind in ("structure", "refit"))
            ranking = sum(step.seconds for step in steps if step.kind == "ranking")
            runs.append((models, result.evaluations, ranking))
    return np.mean(runs, axis=0).tolist()


def run(study):
    figure, axes = panels(3)
    rows, speedups = [], {}
    for ax, family in zip(axes, families(study), strict=False):
        name = family[0].name
        curves = {f"every {interval}": {} for interval in INTERVALS}
        own, common = speedups[f"{name}, own size"], speedups[f"{name}, one size"] = {}, {}
        for problem in family:

            def timed(size, interval, problem=problem):
                label = f"model time {problem.name} {problem.n_bits} {size} {interval}"
                return study.remember(label, model_time, problem, size, interval)

            sizes = [bisected(study, problem, interval)[0] for interval in INTERVALS]
            seconds = [timed(*each)[0] for each in zip(sizes, INTERVALS, strict=True)]
            for curve, value in zip(curves.values(), seconds, strict=True):
                curve[problem.n_bits] = value
            always, seldom = timed(max(sizes), INTERVALS[0]), timed(max(sizes), INTERVALS[-1])
            own[problem.n_bits] = seconds[0] / seconds[-1]
            common[problem.n_bits] = always[0] / seldom[0]
            ratios = own[problem.n_bits], common[problem.n_bits], seldom[1] / always[1]
            ratios += (always[0] / always[2],)
            cells = [*(f"{1e3 * value:.1f}" for value in seconds), *(f"{r:.2f}" for r in ratios)]
            rows.append([f"{name} {problem.n_bits}", *cells])
        growth = [*map(exponent, [*curves.values(), own, common]), "", ""]
        rows.append([f"{name}, exponent", *growth])
        log_plot(ax, curves, name, "seconds in models")
    log_plot(axes[2], speedups, f"rebuilding every {INTERVALS[-1]} against every 1", "speed-up")
    header = ["Problem", *INTERVALS, "Speed-up", "Speed-up at one size", "Evaluations at one size"]
    header.append("Networks / ranking at interval 1")
    title = "Milliseconds in learning and refitting networks, by rebuild interval"
    study.table("speedup", title, header, rows)
    study.plot("speedup", figure)
