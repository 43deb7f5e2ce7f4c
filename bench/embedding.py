"""Threads, local workers and checkpoints around a function that sleeps 10 ms.

    python -m bench.embedding [threads] [busy] [overhead] [cheap] [kills] [--scale 0.1]

The problem is trap-5 under the default method. `--scale` shrinks every budget and count.
"""

import argparse
import multiprocessing
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bism

SLEEP = 0.01
CHECKS_ON_RESUMING = 3


def trap(x: NDArray[np.bool_]) -> float:
    ones = x.reshape(-1, 5).sum(axis=1)
    return float(np.where(ones == 5, 5, 4 - ones).sum())


class Sleeper:
    """Adds up the time spent inside its calls."""

    def __init__(self, sigma: float = 0) -> None:
        self.spans: list[float] = []
        self._sleeps = iter(np.random.default_rng(0).lognormal(-(sigma**2) / 2, sigma, 10**5))

    def __call__(self, x: NDArray[np.bool_]) -> float:
        start = perf_counter()
        value = trap(x)
        time.sleep(SLEEP * next(self._sleeps))
        self.spans.append(perf_counter() - start)
        return value


def seconds(function: Any, n_bits: int, budget: float, **options: Any) -> float:
    start = perf_counter()
    bism.maximize(function, n_bits, seed=1, max_evaluations=int(budget), **options)
    return perf_counter() - start


def threads(scale: float) -> None:
    for n_bits, costly in [(40, False), (200, False), (40, True), (200, True)]:
        one = seconds(Sleeper(), n_bits, 2000 * scale, costly=costly)
        with ThreadPoolExecutor(8) as executor:
            eight = seconds(Sleeper(), n_bits, 2000 * scale, executor=executor, costly=costly)
        case = f"{n_bits} bits, {costly=}"
        print(f"| 8 threads against one, {case} | {one / eight:.2f}x | at least 6x |")


def busy(scale: float) -> None:
    for n_bits in (40, 200):
        sleeper = Sleeper(sigma=0.5)
        with ThreadPoolExecutor(64) as executor:
            total = seconds(sleeper, n_bits, 30_000 * scale, executor=executor, batch_size=256)
        share = sum(sleeper.spans) / (64 * total)
        print(f"| 64 threads busy, lognormal sleeps, {n_bits} bits | {share:.1%} | at least 85% |")


def overhead(scale: float) -> None:
    """By the time outside the function, since the sleeps themselves vary by more than 1%."""

    def stretch(**options: Any) -> float:
        sleeper = Sleeper()
        return seconds(sleeper, 200, 1000 * scale, costly=False, **options) / sum(sleeper.spans)

    with TemporaryDirectory() as folder:
        added = median(stretch(checkpoint=Path(folder, f"{i}.db")) / stretch() for i in range(3))
    print(f"| Added by a checkpoint, one thread | {added - 1:.2%} | under 1% |")


def cheap(scale: float) -> None:
    budget = 200_000 * scale
    with TemporaryDirectory() as folder, ThreadPoolExecutor(2) as executor:
        for name, options in [
            ("serial", {}),
            ("2 threads", {"executor": executor}),
            ("workers=2", {"workers": 2}),
            ("with a checkpoint", {"checkpoint": Path(folder, "run.db")}),
            ("replayed from it", {"checkpoint": Path(folder, "run.db")}),
        ]:
            each = seconds(trap, 200, budget, method="hboa", **options) / budget
            print(f"| Per evaluation with no sleep, hBOA, {name} | {each * 1e6:.1f} us | |")


def logged_trap(log: Path, x: NDArray[np.bool_]) -> float:
    with log.open("ab") as file:
        file.write(b".")
    time.sleep(SLEEP / 5)
    return trap(x)


def kept_run(folder: Path, budget: int, workers: int | None) -> bism.Result:
    options: Any = {"checkpoint": folder / "run.db", "workers": workers, "max_evaluations": budget}
    return bism.maximize(partial(logged_trap, folder / "calls"), 100, seed=1, **options)


def kills(scale: float) -> None:
    n_kills, random = max(1, round(50 * scale)), np.random.default_rng(0)
    for workers in (None, 2):
        budget = 120 * n_kills
        with TemporaryDirectory() as name:
            folder = Path(name)
            (calls := folder / "calls").touch()
            for _ in range(n_kills):
                # A quarter of the kills come by the clock, while it opens, checks or replays.
                goal = calls.stat().st_size + random.integers(1, 100) * (random.random() > 0.25)
                child = multiprocessing.get_context("fork").Process(
                    target=kept_run, args=(folder, budget, workers)
                )
                child.start()
                while calls.stat().st_size < goal and child.is_alive():
                    time.sleep(0.001)
                time.sleep(random.uniform(0, 0.04))
                child.kill()
                child.join()
                if child.exitcode != -9:
                    sys.exit(f"a run ended by itself, with exit code {child.exitcode}")
            result = kept_run(folder, budget, workers)
            extra = calls.stat().st_size - budget
        whole = bism.maximize(trap, 100, seed=1, max_evaluations=budget)
        untimed = {"seconds": None, "model_builds": None}
        same = result.to_dict() | untimed == whole.to_dict() | untimed
        allowed = n_kills * (CHECKS_ON_RESUMING + 2 * (workers or 0.5))
        print(
            f"| {n_kills} kills, workers={workers} | {'the same' if same else 'ANOTHER'} result, "
            f"{extra} calls more | the same, at most {allowed:.0f} more |"
        )


def main() -> None:
    parts = {part.__name__: part for part in (threads, busy, overhead, cheap, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as executor:
        seconds(trap, 40, 10, checkpoint=Path(folder, "run.db"), executor=executor)  # imports
    print("| Measure | Result | Target |\n|---|---|---|", flush=True)
    for name in arguments.parts:
        parts[name](arguments.scale)


if __name__ == "__main__":
    main()
