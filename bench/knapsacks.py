"""Knapsacks: with several objectives beside pymoo's NSGA-II, or the 13 standard classes.

    python -m bench.knapsacks [--data DIR]
    python -m bench.knapsacks --classes [--data DIR]

Beside NSGA-II, every method gets the same vectorized function, and pays for infeasible strings
too. The classes are those of Pisinger (2005), "Where are the hard knapsack problems?".
"""

import argparse
from pathlib import Path
from time import perf_counter
from typing import Any

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from threadpoolctl import threadpool_limits

import bism
import mohboa
from bench.report import print_heading, print_row
from mohboa.api import METHODS


class ForPymoo(Problem):
    def __init__(self, problem):
        count = len(problem.direction)
        super().__init__(problem.n_bits, n_obj=count, n_ieq_constr=count, xl=0, xu=1, vtype=bool)
        self.function = problem.function

    def _evaluate(self, strings, out, *args, **kwargs):
        profits, room = self.function(strings)
        out["F"], out["G"] = -profits, -room


def nsga2_front(problem, evaluations, seed):
    algorithm = NSGA2(
        pop_size=200,
        sampling=BinaryRandomSampling(),
        crossover=UniformCrossover(),
        mutation=BitflipMutation(),
    )
    return -minimize(ForPymoo(problem), algorithm, ("n_eval", evaluations), seed=seed).F


def our_front(problem, evaluations, seed, method):
    # The wrapper keeps the engine from calling the compiled function on packed strings.
    return mohboa.maximize(
        lambda strings: problem.function(strings),
        problem.n_bits,
        method=method,
        vectorized=True,
        max_evaluations=evaluations,
        seed=seed,
        n_threads=1,
    ).front


def measure(find_front, problem, evaluations, seeds, *arguments):
    """The median hypervolume over the origin, and the median seconds."""
    runs = []
    for seed in seeds:
        start = perf_counter()
        front = find_front(problem, evaluations, seed, *arguments)
        seconds = perf_counter() - start
        runs.append((moocore.hypervolume(front, ref=0 * front[0], maximise=True), seconds))
    return np.median(runs, axis=0)


def instances(data):
    if data is not None:
        for name in ("knapsack.100.2", "knapsack.250.2"):
            yield name, mohboa.problems.read(data / "mo_knapsack" / name, "mo-knapsack")
    yield "generated, 20 items, 3 knapsacks", mohboa.problems.knapsack(20, 3, seed=2027)
    yield "generated, 100 items, 3 knapsacks", mohboa.problems.knapsack(100, 3, seed=2027)
    yield "generated, 250 items, 3 knapsacks", mohboa.problems.knapsack(250, 3, seed=2027)


def standard_classes(random: np.random.Generator, n: int, top: int) -> dict[str, tuple[Any, Any]]:
    """Profits and weights, with weights up to about `top`."""

    def draw(low: Any, high: Any) -> Any:
        return random.integers(low, np.add(high, 1), n)

    def spanner(profits: Any, weights: Any) -> tuple[Any, Any]:
        """Every item is up to 10 times one of two small items."""
        kinds, times = draw(0, 1), draw(1, 10)
        return -(-profits[kinds] // 5) * times, -(-weights[kinds] // 5) * times

    w, tenth = draw(1, top), top // 10
    basic = {
        "uncorrelated": (draw(1, top), w),
        "weakly correlated": (draw(np.maximum(1, w - tenth), w + tenth), w),
        "strongly correlated": (w + tenth, w),
    }
    return {
        **basic,
        "inverse strongly correlated": (w, w + tenth),
        "almost strongly correlated": (draw(w + tenth - top // 500, w + tenth + top // 500), w),
        "subset sum": (w, w),
        "similar weights": (draw(1, 1000), draw(100_000, 100_100)),
        **{f"spanner, {name}": spanner(*items) for name, items in basic.items()},
        "multiple strongly correlated": (w + np.where(w % 6, 2, 3) * tenth, w),
        "profit ceiling": (3 * -(-w // 3), w),
        "circle": ((2 / 3 * np.sqrt(4 * top**2 - (w - 2 * top) ** 2)).astype(int), w),
    }


def most_profit(profits: Any, weights: Any, capacity: int) -> int:
    lightest = np.r_[0, np.full(profits.sum(), np.inf)]  # the weight that each profit needs
    for profit, weight in zip(profits, weights, strict=True):
        lightest[profit:] = np.minimum(lightest[profit:], lightest[:-profit] + weight)
    return int(np.flatnonzero(lightest <= capacity)[-1])


def evaluations_to_solve(profits: Any, weights: Any, share: float, seed: int) -> list[float]:
    """With a cheap constraint and a costly one, in default runs. Infinite if one stalls first."""
    capacity = max(weights.max(), int(share * weights.sum()))
    n, best = len(profits), most_profit(profits, weights, capacity)
    settings = {"seed": seed, "target": best, "patience": 300 * n}
    results = (
        bism.maximize(profits.dot, n, constraints=lambda x: capacity - weights @ x, **settings),
        bism.maximize(
            lambda x: bism.Constrained(profits @ x, capacity - weights @ x), n, **settings
        ),
    )
    return [found.evaluations if found.stop_reason == "target" else np.inf for found in results]


def print_classes(seeds: range, n: int, top: int, data: Path | None) -> None:
    runs: dict[str, list[list[float]]] = {}
    for seed in seeds:
        random = np.random.default_rng(seed)
        for name, items in standard_classes(random, n, top).items():
            share = random.uniform(0.05, 0.95)
            runs.setdefault(name, []).append(evaluations_to_solve(*items, share, seed))
    print_heading("Solved (median evaluations)", "`constraints`", "`Constrained`")
    for name, rows in runs.items():
        cells = [(np.isfinite(form).sum(), np.median(form)) for form in np.transpose(rows)]
        print_row(name, *(f"{solved} of {len(rows)} ({cost:,.0f})" for solved, cost in cells))
    if data is not None:
        path = data / "mo_knapsack" / "knapsack.100.2"
        problem = mohboa.problems.read(path, "mo-knapsack")
        exact = set(map(tuple, np.loadtxt(f"{path}.pareto")))
        fronts = [our_front(problem, 50_000, seed, "hybrid") for seed in seeds]
        found = [len(exact & set(map(tuple, front))) for front in fronts]
        print(f"\nOf the {len(exact)} points of {path.name}, 50,000 evaluations find {found}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="a folder of public instances")
    parser.add_argument("--evaluations", type=int, default=60_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--classes", action="store_true", help="run the standard classes")
    parser.add_argument("--items", type=int, default=100, help="in each class")
    parser.add_argument("--range", type=int, default=1000, help="of the classes' weights")
    arguments = parser.parse_args()
    seeds = range(100, 100 + arguments.runs)
    if arguments.classes:
        print_classes(seeds, arguments.items, arguments.range, arguments.data)
        return
    print("| Instance | Method | Hypervolume | Against NSGA-II | Seconds | Times faster |")
    print("|---|---|---|---|---|---|")
    for name, problem in instances(arguments.data):
        run = (problem, arguments.evaluations, seeds)
        their_volume, their_seconds = measure(nsga2_front, *run)
        print(f"| {name} | NSGA-II | {their_volume:.5g} | | {their_seconds:.2f} | |", flush=True)
        for method in arguments.methods:
            volume, seconds = measure(our_front, *run, method)
            print(
                f"| | {method} | {volume:.5g} | {volume / their_volume:.4f} "
                f"| {seconds:.2f} | {their_seconds / seconds:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
