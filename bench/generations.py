"""BISM, hBOA and mohBOA: their own time beside pymoo's GA, and how they size their populations.

    python -m bench.generations [--only overhead kernels sizing]

`sizing` counts evaluations; the other parts measure time, on one thread.
"""

import argparse
from collections import Counter
from statistics import median
from time import perf_counter
from unittest.mock import patch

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
from bench.report import Timed
from bism import problems
from bism.methods.evolution import Evolution

SEEDS = range(100, 110)


def own_microseconds(optimize, function, n_bits, seeds, evaluations):
    """Time outside the function, per evaluation."""
    optimize(function, n_bits, 0, 300)  # imports are not the run's time
    counted, start = Timed(function), perf_counter()
    for seed in seeds:
        optimize(counted, n_bits, seed, evaluations)
    return 1e6 * (perf_counter() - start - counted.seconds) / counted.count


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


def timed(function, seconds):
    def wrapper(*arguments):
        start = perf_counter()
        returned = function(*arguments)
        seconds.append(perf_counter() - start)
        return returned

    return wrapper


def kernels():
    problem = problems.trap(400, scramble=1)
    print(
        "| hBOA on trap-5 400 | Us per evaluation | In the method's kernels | Of that "
        "| In the compiled engine and function |"
    )
    print("|---|---|---|---|---|")
    variants = [("paper, 4,000 strings", bism.HBOA.paper, 4000), ("default", bism.HBOA, None)]
    for name, method, size in variants:
        optimizer = method(400, direction="maximize", population_size=size, seed=1, n_threads=1)
        breeding = []
        timed_step = patch.object(Evolution, "step", timed(Evolution.step, breeding))
        with timed_step, bism.measure(all_steps=True) as steps:
            result = optimizer.run(problem, max_evaluations=200_000)
        shares = Counter()
        for step in steps:
            shares[step.kind] += step.seconds / result.seconds
        parts = ", ".join(f"{kind} {share:.0%}" for kind, share in shares.most_common(4))
        each = 1e6 * result.seconds / result.evaluations
        rest = 1 - sum(breeding) / result.seconds
        print(f"| {name} | {each:.1f} | {shares.total():.1%} | {parts} | {rest:.1%} |")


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


def main():
    parts = {part.__name__: part for part in (overhead, kernels, sizing)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().only:
        with threadpool_limits(1):
            parts[name]()
        print()


if __name__ == "__main__":
    main()
