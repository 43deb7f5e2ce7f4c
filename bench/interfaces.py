"""The library's own time through each interface and at each size, beside the nearest peers.

python -m bench.interfaces [--only calls objectives inner start memory]

"Own time" is a run's time outside the function, in microseconds per evaluation, on one thread.
The function is an NK landscape, or random linear objectives. A cell stops after 20,000
evaluations or about 3 seconds.
"""

import argparse
import resource
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from time import perf_counter
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import bism
import mohboa
from bench.report import Timed, print_heading, print_row
from bench.rivals import Watch, run_gomea, run_pymoo

SIZES = (20, 200, 2000, 20_000)
BUDGET, SECONDS = 20_000, 3
SINGLE = {"Hybrid": bism.Hybrid, "BISM": bism.BISM, "HBOA": bism.HBOA}
SEVERAL = {"mohboa.Hybrid": mohboa.Hybrid, "MOHBOA": mohboa.MOHBOA}


def own_time(run: Callable[[Timed], object], function: Callable[[Any], Any]) -> str:
    timed, start = Timed(function), perf_counter()
    run(timed)
    return f"{1e6 * (perf_counter() - start - timed.seconds) / timed.count:,.1f}"


def make(method: Any, n_bits: int, **options: Any) -> Any:
    defaults = {"seed": 1, "max_evaluations": BUDGET, "max_seconds": SECONDS, "n_threads": 1}
    return method(n_bits, direction="maximize", **defaults | options)


def one_call(method: Any, n_bits: int, function: Timed, **options: Any) -> None:
    make(method, n_bits, **options).run(function)


def ask_and_tell(method: Any, n_bits: int, function: Timed, most: int | None) -> None:
    optimizer = make(method, n_bits)
    while len(strings := optimizer.ask(most)):
        optimizer.tell(strings, function(strings))


def limited(method: Any, n_bits: int, function: Timed) -> None:
    one_call(method, n_bits, function, constraints=lambda x: n_bits // 2 - np.count_nonzero(x))


def peer(run: Any, n_bits: int, function: Timed, **options: Any) -> None:
    run(Watch(function), n_bits, BUDGET, 1, SECONDS, **options)


def calls() -> None:
    interfaces = {
        "One call": one_call,
        "Vectorized": partial(one_call, vectorized=True),
        "Ask, tell": partial(ask_and_tell, most=None),
        "One at a time": partial(ask_and_tell, most=1),
        "Constraints": limited,
        "Noisy": partial(one_call, noisy=True),
        "2,000 strings": partial(one_call, population_size=2000),
    }
    peers = {
        "gomea": partial(peer, run_gomea),
        "pymoo, 27": partial(peer, run_pymoo),
        "pymoo, 2,000": partial(peer, run_pymoo, population=2000),
    }
    print_heading("Bits", "Method", *interfaces)
    for n_bits in SIZES:
        function = bism.problems.nk(n_bits, 2, seed=77, scramble=77)
        for name, method in SINGLE.items():
            cells = [
                own_time(partial(run, method, n_bits), function)
                for interface, run in interfaces.items()
                if not (method is bism.Hybrid and "strings" in interface)
            ]
            print_row(f"{n_bits:,}", name, *cells, *[""] * (len(interfaces) - len(cells)))
    print_heading("Bits", *peers)
    for n_bits in SIZES:
        function = bism.problems.nk(n_bits, 2, seed=77, scramble=77)
        # gomea's matrix of pairs takes gigabytes at the largest size.
        cells = [
            "-" if name == "gomea" and n_bits > 2000 else own_time(partial(run, n_bits), function)
            for name, run in peers.items()
        ]
        print_row(f"{n_bits:,}", *cells)


def objectives() -> None:
    print_heading("Bits", "Objectives", *SEVERAL, "pymoo's NSGA-II, 200")
    for n_bits in SIZES:
        for count in (2, 3, 5):
            weights = np.random.default_rng(77).normal(size=(count, n_bits))
            runs = [partial(one_call, method, n_bits) for method in SEVERAL.values()]
            runs.append(partial(peer, run_pymoo, n_bits, n_objectives=count))
            print_row(f"{n_bits:,}", count, *(own_time(run, weights.dot) for run in runs))


def inner() -> None:
    def many_runs(method: Any, function: Timed) -> None:
        for seed in range(1000):
            one_call(method, 30, function, seed=seed, max_evaluations=500, max_seconds=None)

    weights = np.random.default_rng(77).normal(size=(2, 30))
    nk = bism.problems.nk(30, 2, seed=77, scramble=77)
    print_heading("1,000 runs of 500 evaluations, 30 bits", "Linear function", "NK")
    for name, method in SINGLE.items():
        print_row(name, *(own_time(partial(many_runs, method), f) for f in (weights[0].dot, nk)))
    for name, method in SEVERAL.items():
        functions = weights.dot, lambda x: (nk(x), nk(~x))
        print_row(name, *(own_time(partial(many_runs, method), f) for f in functions))


def start() -> None:
    def least_milliseconds(arguments: list[str]) -> float:
        times = []
        for _ in range(15):
            begun = perf_counter()
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
            times.append(1e3 * (perf_counter() - begun))
        return min(times)

    print_heading("Command", "Milliseconds")
    for code in ("pass", "import numpy", "import numpy, bism", "from bism import Hybrid, maximize"):
        print_row(f'`python -c "{code}"`', f"{least_milliseconds(['-c', code]):.0f}")
    for command in (
        "bism --help",
        "bism solve htrap1 --bits 81 --seed 1",
        "bism solve trap --bits 2000 --scramble 1 --seed 1",
        "mohboa solve dec3-invdec3 --bits 60 --seed 1",
    ):
        print_row(f"`{command}`", f"{least_milliseconds(['-m', *command.split()]):.0f}")


def long_run(name: str) -> list[str]:
    problem = bism.problems.nk(100, 8) if name in SINGLE else mohboa.problems.knapsack(100)
    optimizer = (SINGLE | SEVERAL)[name](100, direction="maximize", seed=1, n_threads=1)
    peaks = []
    for millions in range(2, 11, 2):
        result = optimizer.run(problem, target=None, max_evaluations=millions * 10**6)
        peaks.append(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f}")
    return [*peaks, f"{1e6 * result.seconds / result.evaluations:.1f}"]


def memory() -> None:
    print_heading("Peak MB after", *(f"{m} million" for m in range(2, 11, 2)), "us per evaluation")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in SINGLE | SEVERAL:
            print_row(name, *pool.submit(long_run, name).result())


def main() -> None:
    parts = {part.__name__: part for part in (calls, objectives, inner, start, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for method in (SINGLE | SEVERAL).values():  # imports are not a run's time
        one_call(method, 20, Timed(np.ones((2, 20)).dot if method in SEVERAL.values() else np.sum))
    peer(run_pymoo, 4, Timed(np.sum))
    peer(run_gomea, 4, Timed(np.sum))
    for name in parser.parse_args().only:
        with threadpool_limits(1):
            parts[name]()


if __name__ == "__main__":
    main()
