"""Evaluations and seconds to the optimum, for every method and the peers.

python -m bench.hybrid [--data DIR] [--tables single curved fronts] [--methods hybrid gomea ...]
python -m bench.hybrid --ablate     the hybrid's evaluations with each part left out
python -m bench.hybrid --files      the command line on every instance in --data

Every method calls the same one-string Python function. Cells are medians, and a dash means that
most runs did not get there within --max-seconds.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import bism
import mohboa
from bench.instances import listed
from bench.report import print_heading, print_row
from bench.rivals import Watch, run_gomea, run_pymoo
from bench.suite import TABLES, Row, noisy_onemax, penalized, rugged
from bism.methods.parts import PARTS

BUDGET = 5_000_000
ABLATION_BUDGET = 200_000
ABLATED = (
    *("trap-5 100", "HIFF 128", "HTrap1 81", "NK 100", "Ising 196", "uf100"),
    *("NK 100, steep", "Ising 196, steep", "trap5-invtrap5 50"),
)
METHODS = {
    "single": ["hybrid", "bism", "hboa", "gomea", "pymoo"],
    "curved": ["hybrid", "gomea"],
    "fronts": ["hybrid", "mohboa", "pymoo"],
}


def race(problem: bism.Problem, seed: int, method: str, seconds: float) -> Any:
    watch = Watch(problem, problem.target)
    if method in ("gomea", "pymoo"):
        run = run_gomea if method == "gomea" else run_pymoo
        run(watch, problem.n_bits, BUDGET, seed, seconds)
    else:
        limits = {"target": problem.target, "max_evaluations": BUDGET, "max_seconds": seconds}
        package = mohboa if watch.several else bism
        package.maximize(watch, problem.n_bits, method=method, seed=seed, n_threads=1, **limits)
    return watch.reached


def without(problem: bism.Problem, seed: int, part: str, noisy: bool) -> Any:
    package = bism if isinstance(problem.direction, str) else mohboa
    optimizer = package.Hybrid(problem.n_bits, direction=problem.direction, seed=seed)
    optimizer._without = (part,)
    result = optimizer.run(problem, noisy=noisy, max_evaluations=ABLATION_BUDGET)
    return (result.evaluations, result.seconds) if result.stop_reason == "target" else None


def medians(row: Row, seeds: range, run: Callable[[bism.Problem, int], Any]) -> Any:
    """Evaluations and seconds. It gives up once most runs have failed."""
    runs = []
    for seed in seeds:
        runs.append(run(row.make(seed), seed) or (np.inf, np.inf))
        if 2 * np.isinf(runs).all(axis=1).sum() > len(seeds):
            return np.inf, np.inf
    return np.median(runs, axis=0)


def compare(rows: list[Row], methods: list[str], seeds: range, seconds: float) -> None:
    print_heading("Problem", *methods, "Best peer, recorded", "Recorded / hybrid")
    ratios = []
    for row in rows:
        found = [medians(row, seeds, partial(race, method=m, seconds=seconds)) for m in methods]
        ratios.append(row.recorded / found[0][0])
        cells = [
            f"{count:,.0f} in {time:.3g} s" if count < np.inf else "-" for count, time in found
        ]
        print_row(row.name, *cells, f"{row.recorded:,} {row.peer}", f"{ratios[-1]:.1f}")
    print(f"Geometric mean of the last column: {np.prod(ratios) ** (1 / len(ratios)):.1f}")


def ablate(data: Path | None, seeds: range) -> None:
    rows = [row for table in TABLES.values() for row in table(data) if row.name in ABLATED]
    rows.append(Row("onemax 100, rugged", rugged, 0, ""))
    rows.append(Row("onemax 100, noisy", noisy_onemax, 0, "", noisy=True))
    rows.append(Row("12 of 100, by a penalty", penalized, 0, ""))
    parts = ["nothing", *(part for part in PARTS if part not in ("solver", "walk"))]
    print_heading("Without", *parts)
    for row in rows:
        runs = [partial(without, part=part, noisy=row.noisy) for part in parts]
        counts = [medians(row, seeds, run)[0] for run in runs]
        print_row(row.name, *(f"{count:,.0f}" if count < np.inf else "-" for count in counts))


def solve_files(data: Path, seed: int) -> None:
    print_heading("File", "Bits", "Listed", "Found", "Evaluations", "Seconds, with start-up")
    for name, row in listed(data).items():
        limit = 7 if int(row["n_bits"]) <= 250 else 60
        options = f"--format {row['format']} --target={row['optimum']} --max-seconds {limit}"
        command = [sys.executable, "-m", "bism", "solve", data / name, *options.split()]
        start = perf_counter()
        output = subprocess.check_output([*command, "--seed", str(seed), "--json"])
        seconds, result = perf_counter() - start, json.loads(output)
        found = f"{result['fitness']:.9g}" if result["feasible"] else "infeasible"
        cells = row["n_bits"], row["optimum"], found, f"{result['evaluations']:,}"
        print_row(name, *cells, f"{seconds:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--methods", nargs="+", help="besides the hybrid")
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--first-seed", type=int, default=101)
    parser.add_argument("--max-seconds", type=float, default=10, help="for one run")
    parser.add_argument("--ablate", action="store_true")
    parser.add_argument("--files", action="store_true")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    if arguments.files:
        if arguments.data is None:
            parser.error("--files needs --data")
        return solve_files(arguments.data, seeds[0])
    if arguments.ablate:
        return ablate(arguments.data, seeds)
    for table in arguments.tables:
        chosen = ["hybrid", *(arguments.methods or METHODS[table])]
        methods = [method for method in METHODS[table] if method in chosen]
        compare(TABLES[table](arguments.data), methods, seeds, arguments.max_seconds)
    return None


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
