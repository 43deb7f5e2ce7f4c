"""Whether `importance` and `interactions` name the truth, and what reading them costs.

python -m bench.explaining [--only few large] [--seeds 5] [--kinds bits mixed]

`few`: 5 of 100 variables matter, two of them interact, and the noise is 1% of the values' range.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import bism
from bism import problems

KINDS: dict[str, list[Any]] = {
    "bits": [range(2)],
    "mixed": [range(2), bism.Choice(range(4)), range(8), range(1000)],
    "ordered": [range(10)],
    "unordered": [bism.Choice(range(4))],
}


def few_matter(kind: str, seed: int) -> tuple[dict[str, Any], list[str], Callable[[Any], float]]:
    """The space, the five names with the pair first, and the function."""
    random = np.random.default_rng(seed)
    space = {f"v{i}": KINDS[kind][random.integers(len(KINDS[kind]))] for i in range(100)}
    five = [f"v{i}" for i in random.choice(100, 5, replace=False)]
    tables = []
    for name in five:
        if isinstance(space[name], range):
            table = np.linspace(0, 1, len(space[name]))
            table = (table - random.random()) ** 2 if random.random() < 0.5 else table
        else:
            table = random.permutation(4)
        tables.append((table - table.mean()) / table.std() * random.choice([-1, 1]))
    weights = random.uniform(1, 3, 5)

    def function(point: Any) -> float:
        effects = [table[point[name]] for table, name in zip(tables, five, strict=True)]
        noise = random.normal(0, 0.01 * 2 * weights.sum())
        return float(weights @ effects + 1.5 * effects[0] * effects[1] + noise)

    return space, five, function


def timed(result: bism.Result) -> tuple[float, float]:
    start = time.process_time()
    return result.explained or 0, time.process_time() - start


def few(seeds: range, kinds: list[str]) -> None:
    print("| Variables | The five first | The pair first | Least explained | Seconds |")
    for kind in kinds:
        rows = []
        for seed in seeds:
            space, five, function = few_matter(kind, seed)
            result = bism.maximize(function, space, max_evaluations=300, seed=seed)
            measures = timed(result)
            leading, pair = (
                list(result.importance or ())[:5],
                next(iter(result.interactions or [()])),
            )
            rows.append([set(leading) == set(five), set(pair) == set(five[:2]), *measures])
        table = np.array(rows)
        print(
            f"| {kind} | {table[:, 0].sum():.0f} of {len(rows)} | {table[:, 1].sum():.0f} "
            f"| {table[:, 2].min():.2f} | {table[:, 3].mean():.1f} |",
            flush=True,
        )


def large(seeds: range, kinds: list[str]) -> None:
    random = np.random.default_rng(seeds[0])
    trap, ripple, weights = (
        problems.trap(100),
        random.normal(0, 1000, 2000),
        random.normal(size=2000),
    )
    functions: dict[str, tuple[Callable[[Any], Any], int]] = {
        "rough sum": (lambda x: x @ weights[:100] + 0.01 * np.sin(x @ ripple[:100]), 100),
        "rough sum, 2,000 bits": (lambda x: x @ weights**3 + 0.01 * np.sin(x @ ripple), 2000),
        "rough trap": (lambda x: trap(x) + 0.01 * np.sin(x @ ripple[:100]), 100),
        "NK": (problems.nk(100, 4, 1), 100),
        "HIFF": (problems.hiff(64), 64),
        "no structure": (lambda x: np.sin(x @ ripple[:100]), 100),
    }
    print("| Function | Method | Evaluations | Explained | Pairs | Seconds |")
    for name, (function, n_bits) in functions.items():
        for method, budget in [("hybrid", 300), ("hybrid", 6000), ("bism", 6000)]:
            options: Any = {"method": method, "max_evaluations": budget, "seed": seeds[0]}
            result = bism.maximize(function, n_bits, vectorized=True, **options)
            explained, seconds = timed(result)
            print(
                f"| {name} | {method} | {result.evaluations:,} | {explained:.2f} "
                f"| {len(result.interactions or ())} | {seconds:.1f} |",
                flush=True,
            )


def main() -> None:
    parts = {"few": few, "large": large}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](range(101, 101 + arguments.seeds), arguments.kinds)


if __name__ == "__main__":
    main()
