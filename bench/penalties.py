"""Functions with a limit folded into their value, beside pymoo's GA and NSGA-II.

python -m bench.penalties [--seeds 9] [--first-seed 101]

Each has 100 bits and a new instance for each seed. A cell is the median shortfall from the best
value, or hypervolume, that either method reached on that instance.
"""

import argparse
from collections.abc import Callable
from typing import Any

import moocore
import numpy as np
from threadpoolctl import threadpool_limits

import bism
import mohboa
from bench.report import print_heading, print_row
from bench.rivals import Function, Watch, run_pymoo

BITS = 100
BUDGETS = (500, 1000, 2000, 10_000)


def knapsack(random: np.random.Generator, share: float = 0.5, count: int = 1) -> Function:
    profits, weights = random.integers(1, 101, (2, count, BITS)).astype(float)
    capacities, price = share * weights.sum(axis=1), (profits / weights).max() + 1
    return lambda x: (profits @ x).squeeze() - price * np.maximum(0, weights @ x - capacities).sum()


def tight_knapsack(random: np.random.Generator) -> Function:
    return knapsack(random, share=0.03)


def coverage(random: np.random.Generator) -> Function:
    covers, values = (random.random((400, BITS)) < 0.04).astype(float), random.random(400)
    return lambda x: values @ (covers @ x > 0) if x.sum() <= 15 else -x.sum()


def sensor_placement(random: np.random.Generator) -> Function:
    sensors = random.normal(size=(BITS, 10))

    def information(x: Any) -> float:
        return np.linalg.slogdet(np.eye(10) + sensors[x].T @ sensors[x])[1]

    return lambda x: information(x) - 2 * max(0, x.sum() - 12)


def most_diverse_subset(random: np.random.Generator) -> Function:
    points = random.random((BITS, 8))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return lambda x: x @ distances @ x / 2 - 50 * (x.sum() - 20) ** 2


def independent_set(random: np.random.Generator) -> Function:
    edges = np.triu(random.random((BITS, BITS)) < 0.1, 1).astype(float)
    weights = random.uniform(1, 20, BITS)
    return lambda x: weights @ x - 25 * ((clashes := x @ edges @ x) + (clashes > 0))


def set_cover(random: np.random.Generator) -> Function:
    covers, costs = (random.random((100, BITS)) < 0.08).astype(float), random.uniform(5, 30, BITS)
    return lambda x: 1000 - costs @ x - 40 * np.count_nonzero(covers @ x == 0)


def two_knapsacks(random: np.random.Generator) -> Function:
    return knapsack(random, count=2)


def coverage_and_savings(random: np.random.Generator) -> Function:
    covers, costs = (random.random((300, BITS)) < 0.04).astype(float), random.uniform(1, 10, BITS)
    return lambda x: np.array([np.count_nonzero(covers @ x), 150 - costs @ x])


def values_of(function: Function, seed: int, budget: int, ours: bool) -> Any:
    several = np.ndim(function(np.zeros(BITS, bool))) == 1
    values: list[Any] = []
    watch = Watch(lambda x: values.append(value := function(np.asarray(x))) or value)
    if ours:
        (mohboa if several else bism).maximize(watch, BITS, seed=seed, max_evaluations=budget)
    else:
        sizes = {"population": 50, "n_objectives": 2} if several else {}
        run_pymoo(watch, BITS, budget, seed, **sizes)
    return np.array(values)


def score(values: Any) -> float:
    """The best value, or the hypervolume over the origin."""
    if values.ndim == 1:
        return float(values.max())
    return float(moocore.hypervolume(values, ref=[0, 0], maximise=True))


def scores(function: Function, seed: int, ours: bool) -> list[float]:
    """The budget steers the hybrid, which so needs a run for each. It does not steer pymoo."""
    if ours:
        return [score(values_of(function, seed, budget, True)) for budget in BUDGETS]
    values = values_of(function, seed, BUDGETS[-1], False)
    return [score(values[:budget]) for budget in BUDGETS]


TASKS = (
    *(knapsack, tight_knapsack, coverage, sensor_placement, most_diverse_subset),
    *(independent_set, set_cover, two_knapsacks, coverage_and_savings),
)


def shortfalls(make: Callable[[np.random.Generator], Function], seed: int) -> Any:
    function = make(np.random.default_rng(seed))
    both = np.array([scores(function, seed, ours) for ours in (True, False)])
    return np.minimum(1, 1 - both / both.max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--first-seed", type=int, default=101)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print_heading("% short, hybrid / pymoo", *(f"{size:,} evaluations" for size in BUDGETS))
    for make in TASKS:
        table = 100 * np.median([shortfalls(make, seed) for seed in seeds], axis=0)
        name = make.__name__.replace("_", " ").capitalize()
        print_row(name, *(f"{ours:.1f} / {theirs:.1f}" for ours, theirs in table.T))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
