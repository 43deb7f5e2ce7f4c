"""Hypervolume and time on multiobjective knapsacks, beside pymoo's NSGA-II.

    python -m bench.knapsacks [--data DIR]

Every method gets the same vectorized function, and pays for infeasible strings too.
"""

import argparse
from pathlib import Path
from time import perf_counter

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from threadpoolctl import threadpool_limits

import mohboa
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
    yield "generated, 100 items, 3 knapsacks", mohboa.problems.knapsack(100, 3, seed=2027)
    yield "generated, 250 items, 3 knapsacks", mohboa.problems.knapsack(250, 3, seed=2027)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="a folder of public instances")
    parser.add_argument("--evaluations", type=int, default=60_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    seeds = range(100, 100 + arguments.runs)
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
