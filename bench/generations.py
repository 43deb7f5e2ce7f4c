"""BISM, hBOA and mohBOA: their own time beside pymoo's GA, and how they size their populations.

    python bench/generations.py [--only overhead kernels small sizing long]

`sizing` counts evaluations; the other parts measure time, on one thread.
"""

import argparse
import resource
from collections import Counter
from statistics import median
from time import perf_counter

import numpy as np
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem
from threadpoolctl import threadpool_limits

import bism
import mohboa
from bism import problems

SEEDS = range(100, 110)


class Timed:
    """A one-string Python function that keeps count of its own calls and time."""

    def __init__(self, function):
        self.function, self.calls, self.seconds = function, 0, 0.0

    def __call__(self, string):
        start = perf_counter()
        value = self.function(string)
        self.calls += 1
        self.seconds += perf_counter() - start
        return value


def own_microseconds(optimize, function, n_bits, seeds, evaluations):
    """Time outside the function, per evaluation."""
    optimize(function, n_bits, 0, 300)  # imports are not the run's time
    timed, start = Timed(function), perf_counter()
    for seed in seeds:
        optimize(timed, n_bits, seed, evaluations)
    return 1e6 * (perf_counter() - start - timed.seconds) / timed.calls


def pymoo_ga(size):
    def optimize(function, n_bits, seed, evaluations):
        operators = BinaryRandomSampling(), UniformCrossover(), BitflipMutation()
        algorithm = GA(size, operators[0], crossover=operators[1], mutation=operators[2])
        problem = FunctionalProblem(n_bits, function, xl=0, xu=1)
        minimize(problem, algorithm, ("n_eval", evaluations), seed=seed)

    return optimize


def ours(method, **settings):
    def optimize(function, n_bits, seed, evaluations):
        optimizer = method(n_bits, direction="minimize", seed=seed, n_threads=1, **settings)
        optimizer.run(function, max_evaluations=evaluations)

    return optimize


def weighted(*shape):
    return np.random.default_rng(0).normal(size=shape).dot


def overhead():
    print("| 200 bits, 200 strings | Own us per evaluation | Times less than pymoo's GA |")
    print("|---|---|---|")
    run = (weighted(200), 200, SEEDS[:3], 20_000)
    peer = own_microseconds(pymoo_ga(200), *run)
    print(f"| pymoo's GA | {peer:.1f} | |")
    for method in bism.BISM, bism.HBOA:
        own = own_microseconds(ours(method, population_size=200), *run)
        print(f"| {method.__name__} | {own:.2f} | {peer / own:.1f} |")


def kernels():
    problem = problems.trap(400, scramble=1)
    print("| hBOA on trap-5 400 | Us per evaluation | Share in kernels | Of that |")
    print("|---|---|---|---|")
    variants = [("paper, 4,000 strings", bism.HBOA.paper, 4000), ("default", bism.HBOA, None)]
    for name, method, size in variants:
        optimizer = method(400, direction="maximize", population_size=size, seed=1, n_threads=1)
        with bism.measure(all_steps=True) as steps:
            result = optimizer.run(problem, max_evaluations=200_000)
        shares = Counter()
        for step in steps:
            shares[step.kind] += step.seconds / result.seconds
        parts = ", ".join(f"{kind} {share:.0%}" for kind, share in shares.most_common(4))
        each = 1e6 * result.seconds / result.evaluations
        print(f"| {name} | {each:.1f} | {shares.total():.1%} | {parts} |")


def small():
    print("| 1,000 runs of 500 evaluations at 30 bits | Own us per evaluation |\n|---|---|")
    runs = [
        ("pymoo's GA, 48 strings, 20 runs", pymoo_ga(48), weighted(30), range(20)),
        ("BISM", ours(bism.BISM), weighted(30), range(1000)),
        ("HBOA", ours(bism.HBOA), weighted(30), range(1000)),
        ("MOHBOA", ours(mohboa.MOHBOA), weighted(2, 30), range(1000)),
    ]
    for name, optimize, function, seeds in runs:
        print(f"| {name} | {own_microseconds(optimize, function, 30, seeds, 500):.1f} |")


def sizing():
    print("| Method | Problem | Solved | Median evaluations | Most | Median last population |")
    print("|---|---|---|---|---|---|")
    single = [(problems.trap, 60), (problems.hiff, 128), (problems.htrap1, 81)]
    several = [
        (mohboa.problems.onemax_zeromax, 50),
        (mohboa.problems.dec3_invdec3, 45),
        (mohboa.problems.trap5_invtrap5, 30),
    ]
    plans = [(bism.BISM, single, 6e5), (bism.HBOA, single, 6e5), (mohboa.MOHBOA, several, 4e5)]
    for method, suite, budget in plans:
        for make, n_bits in suite:
            counts, sizes, solved = [], [], 0
            for seed in SEEDS:
                problem = make(n_bits, scramble=seed)
                optimizer = method(n_bits, direction="maximize", seed=seed)
                result = optimizer.run(problem, max_evaluations=budget)
                solved += result.stop_reason == "target"
                counts.append(result.evaluations)
                sizes.append(len(optimizer.population))
            print(
                f"| {method.__name__} | {problem.name} {n_bits} | {solved} of {len(SEEDS)} "
                f"| {median(counts):,.0f} | {max(counts):,} | {median(sizes):,.0f} |",
                flush=True,
            )


def long():
    print("| Method | Evaluations | Us per evaluation | Population | Process's peak MB |")
    print("|---|---|---|---|---|")
    rugged, knapsack = problems.nk(100, 8).function, mohboa.problems.knapsack(100).function
    for method, function in (bism.BISM, rugged), (mohboa.MOHBOA, knapsack), (bism.HBOA, rugged):
        optimizer, seconds = method(100, direction="maximize", seed=1, n_threads=1), 0.0
        for millions in range(2, 11, 2):
            result = optimizer.run(function, max_evaluations=millions * 10**6)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            each, seconds = (result.seconds - seconds) / 2, result.seconds
            print(
                f"| {method.__name__} | {result.evaluations:,} | {each:.1f} "
                f"| {len(optimizer.population):,} | {peak:.0f} |",
                flush=True,
            )


def main():
    parts = {part.__name__: part for part in (overhead, kernels, small, sizing, long)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().only:
        with threadpool_limits(1):
            parts[name]()
        print()


if __name__ == "__main__":
    main()
