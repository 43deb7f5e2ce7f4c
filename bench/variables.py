"""Variables with many values: evaluations to the optimum, and the library's own time.

python -m bench.variables [--seeds 9] [--first-seed 101]

Each seed is a new instance, with its variables shuffled. "Rough" adds a ripple of 0.01, and counts
evaluations until the plain function's optimum is first evaluated.
"""

import argparse
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

import bism
from bench.report import print_heading, print_row

BUDGET = 60_000


class Task(NamedTuple):
    function: Callable[[Any], float]
    n_variables: int
    n_values: int
    optimum: float


def chain(random: np.random.Generator) -> Task:
    """A random 5 x 5 table on each link of 50 variables."""
    tables, order, links = random.random((49, 5, 5)), random.permutation(50), np.arange(49)
    best = np.zeros(5)
    for table in tables:
        best = (best[:, None] + table).max(axis=0)
    return Task(lambda x: tables[links, x[order[:-1]], x[order[1:]]].sum(), 50, 5, best.max())


def traps(random: np.random.Generator) -> Task:
    """A block of 3 scores 3 if all have their hidden value, and else 2 minus those that do."""
    hidden, blocks = random.integers(3, size=60), random.permutation(60).reshape(-1, 3)
    scores = np.array([2.0, 1, 0, 3])
    return Task(lambda x: scores[(x == hidden)[blocks].sum(axis=1)].sum(), 60, 3, 60)


def colouring(random: np.random.Generator) -> Task:
    """Minus the clashes on 200 edges among 100 nodes, which three planted colours avoid."""
    planted = random.integers(3, size=100)
    ends = random.permutation(np.argwhere(np.triu(planted[:, None] != planted)))[:200].T
    return Task(lambda x: -float(np.count_nonzero(x[ends[0]] == x[ends[1]])), 100, 3, 0)


def evaluations_to_optimum(task: Task, ripple: float, seed: int) -> float:
    phases = np.random.default_rng([seed, 1]).normal(0, 1000, task.n_variables)
    values: list[float] = []

    def function(x: Any) -> float:
        values.append(task.function(x))
        # A value past the target ends the run there, whatever the ripple.
        return (
            np.inf if values[-1] > task.optimum - 1e-9 else values[-1] + ripple * np.sin(phases @ x)
        )

    space = bism.Array(bism.Choice(range(task.n_values)), task.n_variables)
    result = bism.maximize(function, space, seed=seed, target=np.inf, max_evaluations=BUDGET)
    return len(values) if result.stop_reason == "target" else np.inf


def own_microseconds(budget: int) -> float:
    """With a dict of 30 variables of three kinds."""
    kinds = [bool, ["a", "b", "c", "d", "e"], range(1, 100)]
    space, inside = {f"v{i}": kinds[i % 3] for i in range(30)}, 0.0
    scores = dict(zip("abcde", [0.3, 0.1, 0.9, 0.5, 0.7], strict=True))

    def function(point: Any) -> float:
        nonlocal inside
        start = perf_counter()
        row = [scores.get(value) or value / 50 for value in point.values()]
        value = float(np.sin(np.cumsum(row)) @ np.arange(30))
        inside += perf_counter() - start
        return value

    result = bism.maximize(function, space, seed=1, max_evaluations=budget, costly=False)
    return 1e6 * (result.seconds - inside) / result.evaluations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--first-seed", type=int, default=101)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print_heading("Problem", "Plain", "Rough")
    for make in (chain, traps, colouring):
        medians = [
            np.median(
                [evaluations_to_optimum(make(np.random.default_rng(s)), size, s) for s in seeds]
            )
            for size in (0, 0.01)
        ]
        print_row(make.__name__, *(f"{median:,.0f}" for median in medians))
    print_heading("Evaluations on a dict of 30", "Own microseconds each")
    for budget in (500, 5000, 50_000):
        print_row(f"{budget:,}", f"{own_microseconds(budget):.1f}")


if __name__ == "__main__":
    main()
