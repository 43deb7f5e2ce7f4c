"""Search under cheap constraints, written in the ways that people write them.

python -m bench.rules [--budgets 300 5000] [--seeds 5] [--only WORD]

A cell is the median cost (lower is better), and the calls of the constraints for each evaluation.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import LinearConstraint, linear_sum_assignment, milp
from threadpoolctl import threadpool_limits

import bism
from bench.report import print_heading, print_row


class Task(NamedTuple):
    name: str
    space: Any
    cost: Callable[[Any], Any]
    constraints: Callable[[Any], Any] | None
    best: float = np.nan


def least_cost(costs: Any, rows: Any, least: Any, most: Any) -> float:
    limits = LinearConstraint(rows, least, most)
    return float(milp(costs, constraints=limits, integrality=1, bounds=(0, 1)).fun)


def assignments(random: np.random.Generator, n: int = 15) -> Iterator[Task]:
    costs, rows = random.integers(1, 100, (n, n)), np.arange(n)
    best = costs[linear_sum_assignment(costs)].sum()

    def gaps(x: Any) -> Any:
        return np.r_[x.reshape(n, n).sum(0), x.reshape(n, n).sum(1)] - 1

    for name, constraints in {
        "-abs": lambda x: -abs(gaps(x)),
        "squares": lambda x: -(gaps(x) ** 2),
        "both signs": lambda x: np.r_[gaps(x), -gaps(x)],
        "pass or fail": lambda x: np.where(gaps(x), -1, 0),
        "one total": lambda x: -abs(gaps(x)).sum(),
    }.items():
        yield Task(f"Assignment, {name}", n * n, costs.ravel().dot, constraints, best)
    order = bism.Array(range(n), n)
    for name, constraints in {
        "distinct values": lambda x: len(set(x)) - n,
        "pairs": lambda x: -1.0 * (x[:, None] == x)[np.triu_indices(n, 1)],
        "counts": lambda x: 1 - np.bincount(x, minlength=n),
        "pass or fail": lambda x: -float(len(set(x)) < n),
    }.items():
        yield Task(f"Permutation, {name}", order, lambda x: costs[rows, x].sum(), constraints, best)
    places = random.random((n, 2))
    lengths = np.linalg.norm(places[:, None] - places, axis=2)
    yield Task("Tour", order, lambda x: lengths[x, np.roll(x, 1)].sum(), lambda x: len(set(x)) - n)
    flows = np.triu(random.integers(1, 10, (n, n)) * (random.random((n, n)) < 0.3), 1)
    yield Task(
        "Layout, as a matrix",
        n * n,
        lambda x: (flows * (x.reshape(n, n) @ lengths @ x.reshape(n, n).T)).sum(),
        lambda x: -abs(gaps(x)),
    )


def colourings(random: np.random.Generator, n: int = 40, k: int = 3) -> Iterator[Task]:
    hidden, costs = random.integers(k, size=n), random.integers(1, 100, n * k)
    a, b = np.nonzero(np.triu((hidden[:, None] != hidden) & (random.random((n, n)) < 0.17)))

    def one_hot(x: Any) -> Any:
        return -abs(x.reshape(n, k).sum(1) - 1)

    def clashes(x: Any) -> Any:
        return 1.0 * (x.reshape(n, k)[a] * x.reshape(n, k)[b]).ravel()

    yield Task("Colouring, one-hot", n * k, lambda x: clashes(x).sum(), one_hot, 0)
    identity = np.eye(n * k).reshape(n, k, -1)
    rows = np.r_[identity.sum(1), (identity[a] + identity[b]).reshape(-1, n * k)]
    best = least_cost(costs, rows, np.arange(len(rows)) < n, 1)
    yield Task(
        "Cheapest colouring, one-hot",
        n * k,
        costs.dot,
        lambda x: np.r_[one_hot(x), -clashes(x)],
        best,
    )
    yield Task(
        "Cheapest colouring, by values",
        bism.Array(bism.Choice(range(k)), n),
        lambda x: costs[k * np.arange(n) + x].sum(),
        lambda x: -1.0 * (x[a] == x[b]),
        best,
    )


def selections(random: np.random.Generator, n: int = 100) -> Iterator[Task]:
    costs, edges = -random.integers(1, 100, n), np.triu(random.random((n, n)) < 0.05, 1)
    a, b = np.nonzero(edges)
    best = least_cost(costs, np.eye(n)[a] + np.eye(n)[b], 0, 1)
    yield Task("Not both, listed", n, costs.dot, lambda x: -1.0 * x[a] * x[b], best)
    yield Task("Not both, counted", n, costs.dot, lambda x: -(1.0 * x @ edges @ x), best)
    covers = 1.0 * (random.random((60, n)) < 0.08) + np.eye(60, n)
    best = least_cost(-costs, covers, 1, np.inf)
    yield Task("Cover", n, (-costs).dot, lambda x: covers @ x - 1, best)
    weights = random.integers(1, 100, (5, n))
    room = weights.sum(1) // 4
    best = least_cost(costs, weights, 0, room)
    yield Task("Five knapsacks", n, costs.dot, lambda x: room - weights @ x, best)
    best = least_cost(costs, weights[0], room[0], room[0])
    yield Task("Exact weight", n, costs.dot, lambda x: -abs(room[0] - weights[0] @ x), best)
    best = least_cost(costs, weights[0], 0, room[0])
    yield Task(
        "Weight, pass or fail", n, costs.dot, lambda x: -float(weights[0] @ x > room[0]), best
    )
    best = np.sort(costs)[:10].sum()
    yield Task("Ten, pass or fail", n, costs.dot, lambda x: -float(x.sum() != 10), best)
    yield Task(
        "Up to ten, costly pass or fail",
        n,
        lambda x: bism.Constrained(costs @ x, -float(x.sum() > 10)),
        None,
        best,
    )
    distances = np.linalg.norm((points := random.random((n, 2)))[:, None] - points, axis=2)
    yield Task("Ten sites", n, lambda x: distances[x].min(0).sum(), lambda x: -abs(x.sum() - 10))
    sites = bism.Subset(range(n), 10)
    yield Task("Ten sites, as a subset", sites, lambda x: distances[x].min(0).sum(), None)
    wanted = random.integers(0, 200, 12)
    yield Task(
        "Shares of 1,000",
        bism.Array(range(1001), 12),
        lambda x: ((x - wanted) ** 2).sum(),
        lambda x: -abs(x.sum() - 1000),
    )


def measure(task: Task, budget: int, seed: int) -> tuple[float, float]:
    calls = []

    def counted(x: Any) -> Any:
        calls.append(None)
        return task.constraints and task.constraints(x)

    result = bism.minimize(
        task.cost,
        task.space,
        constraints=task.constraints and counted,
        max_evaluations=budget,
        max_seconds=20,
        seed=seed,
    )
    return result.fitness if result.feasible else np.inf, len(calls) / max(1, result.evaluations)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budgets", type=int, nargs="+", default=[300, 5000])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--instance", type=int, default=1, help="the tasks' own seed")
    parser.add_argument("--only", default="", help="a word in the names of the tasks to run")
    arguments = parser.parse_args()
    print_heading("Task", "Optimum", *(f"{budget:,} evaluations" for budget in arguments.budgets))
    for family in (assignments, colourings, selections):
        for task in family(np.random.default_rng(arguments.instance)):
            if arguments.only.lower() in task.name.lower():
                cells = [
                    np.median([measure(task, budget, seed) for seed in range(arguments.seeds)], 0)
                    for budget in arguments.budgets
                ]
                best = "" if np.isnan(task.best) else f"{task.best:.5g}"
                print_row(task.name, best, *(f"{cost:.5g} ({calls:.1f})" for cost, calls in cells))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
