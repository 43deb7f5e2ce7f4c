"""What repeats cost in a noisy run, and how good the string returned truly is.

python -m bench.repeats [--only small hard] [--seeds 9] [--data DIR]

`small` is a sum of 40 normal weights. `hard` runs each problem with noise of deviation 0.3 for
twice the evaluations at which its optimum was first evaluated.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import bism
from bench.suite import single_objective

HARD = ("trap-5 100", "Ising 196", "NK 100", "uf100")
MOST_EVALUATIONS = 60_000


class Noisy:
    """Adds noise to a vectorized function, and keeps the true values and the distinct strings."""

    def __init__(self, function: Callable[[Any], Any], deviation: float, seed: int) -> None:
        self.function, self.deviation = function, deviation
        self.random = np.random.default_rng(seed)
        self.values: list[float] = []
        self.strings: set[bytes] = set()

    def __call__(self, strings: Any) -> Any:
        values = self.function(strings)
        self.values += values.tolist()
        self.strings.update(map(bytes, np.asarray(strings)))
        return values + self.random.normal(0, self.deviation, len(values))

    def repeated(self) -> float:
        return 1 - len(self.strings) / len(self.values)


def small(seeds: range, data: Path | None) -> None:
    print("| Deviation | Budget | Repeats | Below the optimum | Below the best evaluated | Bias |")
    for deviation in (0.001, 0.3, 2):
        for budget in (100, 500, 3000):
            rows = []
            for seed in seeds:
                weights = np.random.default_rng(seed).normal(size=40)
                noisy = Noisy(lambda x, weights=weights: x @ weights, deviation, seed + 1)
                result = bism.maximize(
                    noisy, 40, noisy=True, vectorized=True, max_evaluations=budget, seed=seed
                )
                true = result.x @ weights
                gaps = weights.clip(0).sum() - true, max(noisy.values) - true
                rows.append([noisy.repeated(), *gaps, result.fitness - true])
            share, *means = np.mean(rows, axis=0)
            print(f"| {deviation} | {budget} | {share:.1%} |", *(f"{it:.3f} |" for it in means))


def hard(seeds: range, data: Path | None) -> None:
    print("| Problem | Optimum first evaluated | Repeats | Within 0.5% | Worst gap |")
    for row in single_objective(data):
        if row.name not in HARD:
            continue
        firsts, shares, gaps = [], [], []
        for seed in seeds:
            problem = row.make(seed)
            noisy, budget = Noisy(problem, 0.3, seed), 0
            optimizer = bism.Hybrid(problem.n_bits, direction="maximize", seed=seed, noisy=True)
            found = np.zeros(0, int)
            while not len(found) and budget < MOST_EVALUATIONS:
                budget += 500
                optimizer.run(noisy, vectorized=True, max_evaluations=budget)
                found = np.flatnonzero(np.array(noisy.values) >= problem.target - 1e-9)
            firsts.append(found[0] + 1 if len(found) else np.inf)
            shares.append(noisy.repeated())
            if len(found):
                result = optimizer.run(noisy, max_evaluations=max(budget, 2 * int(found[0] + 1)))
                gaps.append(1 - problem(result.x) / problem.target)
        print(
            f"| {row.name} | {np.median(firsts):,.0f} | {np.mean(shares):.1%} "
            f"| {sum(gap <= 0.005 for gap in gaps)} of {len(gaps)} | {max(gaps, default=0):.2%} |",
            flush=True,
        )


def main() -> None:
    parts = {"small": small, "hard": hard}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](range(101, 101 + arguments.seeds), arguments.data)


if __name__ == "__main__":
    main()
