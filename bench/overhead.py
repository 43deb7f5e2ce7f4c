"""The library's own time per evaluation with costly=False, in microseconds, in under a minute.

python -m bench.overhead

Each cell is the least of a few runs of 20,000 evaluations, outside the function, on one thread.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import bism
from bench.report import print_heading, print_row
from bench.rivals import Watch, run_gomea

BUDGET, REPEATS = 20_000, 3
OPTIONS: Any = {"costly": False, "seed": 1, "max_evaluations": BUDGET, "n_threads": 1}


def own_time(run: Callable[[Any], object], function: Callable[[Any], Any]) -> float:
    """By CPU time. The function's share is measured afterwards, on the same points."""
    points: list[Any] = []

    def recorded(point: Any) -> Any:
        points.append(point)
        return function(point)

    run(recorded)
    whole, inside = [], []
    for _ in range(REPEATS):
        start = time.process_time()
        run(function)
        middle = time.process_time()
        for point in points:
            function(point)
        whole.append(middle - start)
        inside.append(time.process_time() - middle)
    return 1e6 * (min(whole) - min(inside)) / len(points)


def one_call(space: Any, function: Any, **options: Any) -> None:
    bism.maximize(function, space, **OPTIONS | options)


def one_at_a_time(space: Any, function: Any) -> None:
    optimizer = bism.Hybrid(space, direction="maximize", **OPTIONS)
    while len(points := optimizer.ask(1)):
        optimizer.tell(points, [function(points[0])])


def inner_runs(function: Any) -> None:
    for seed in range(40):
        one_call(30, function, seed=seed, max_evaluations=500)


def gomea(n_bits: int, function: Any) -> None:
    run_gomea(Watch(function), n_bits, BUDGET, 1, 60)


def with_checkpoint(function: Any) -> None:
    with tempfile.TemporaryDirectory() as folder:
        one_call(30, function, checkpoint=Path(folder, "run.db"), max_evaluations=2000)


def nk(n_bits: int) -> Callable[[Any], Any]:
    problem = bism.problems.nk(n_bits, 2, seed=77, scramble=77)
    return lambda x: problem(np.asarray(x, bool))


def main() -> None:
    print_heading("Bits", "One call", "Ask and tell, singly", "gomea")
    for n_bits in (20, 50, 200):
        runs: Any = (one_call, one_at_a_time, gomea)
        print_row(n_bits, *(f"{own_time(partial(run, n_bits), nk(n_bits)):.1f}" for run in runs))

    named = {f"v{i}": list("abcde") for i in range(30)}
    links = np.random.default_rng(77).random((29, 5, 5)).tolist()

    def chain(point: dict[str, str]) -> float:
        levels = [ord(value) - ord("a") for value in point.values()]
        return float(sum(link[a][b] for link, a, b in zip(links, levels, levels[1:], strict=False)))

    print_heading("Case", "Own time")
    for name, run, function in [
        ("Runs of 500 evaluations, 30 bits", inner_runs, nk(30)),
        ("A dict of 30 variables", partial(one_call, named), chain),
        ("The same by ask and tell, singly", partial(one_at_a_time, named), chain),
        ("30 bits with a checkpoint", with_checkpoint, nk(30)),
    ]:
        print_row(name, f"{own_time(run, function):.1f}")


if __name__ == "__main__":
    main()
