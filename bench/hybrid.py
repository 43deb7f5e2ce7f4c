"""Evaluations and seconds to the optimum, for every method and the peers.

python -m bench.hybrid [--data DIR] [--tables single inexact ...] [--methods hybrid gomea ...]
python -m bench.hybrid --ablate     the hybrid's evaluations with each part left out
python -m bench.hybrid --returned   how good the string is that a noisy run returns
python -m bench.hybrid --files      the command line on every instance in --data

Every method calls the same one-string Python function. Cells are medians, and a dash means that
most runs did not get there within --max-seconds. A row in another form counts evaluations until the
plain function's optimum is first evaluated.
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
from bench.rivals import REACHED, Watch, run_gomea, run_pymoo
from bench.suite import TABLES, Row, disguise, inexact, penalized, rugged
from bism.methods.parts import PARTS

BUDGET = 5_000_000
ABLATION_BUDGET = 200_000
ABLATED = (
    *("trap-5 100", "HIFF 128", "HTrap1 81", "NK 100", "Ising 196", "uf100"),
    *("NK 100, curved", "Ising 196, noisy", "trap5-invtrap5 50"),
)
NOISY_BUDGETS = {"trap-5 100": 12_000, "Ising 196": 12_000, "NK 100": 32_000, "uf100": 28_000}
METHODS = {
    "single": ["hybrid", "bism", "hboa", "gomea", "pymoo"],
    **{table: ["hybrid", "gomea"] for table in ("inexact", "others", "hierarchies")},
    "fronts": ["hybrid", "mohboa", "pymoo"],
}


def watched(row: Row, seed: int) -> tuple[Watch, int, dict[str, Any]]:
    """The function, its bits, and the options that end a run of ours at the optimum."""
    problem = row.make(seed)
    watch = Watch(problem, problem.target, disguise(row.form, problem.n_bits, problem.target, seed))
    if row.form == "noisy":  # there a target waits for repeats
        return watch, problem.n_bits, {"noisy": True, "callback": lambda _: not watch.aiming}
    return watch, problem.n_bits, {"target": REACHED if watch.disguise else problem.target}


def race(row: Row, seed: int, method: str, seconds: float) -> Any:
    watch, n_bits, options = watched(row, seed)
    if method in ("gomea", "pymoo"):
        run = run_gomea if method == "gomea" else run_pymoo
        run(watch, n_bits, BUDGET, seed, seconds)
    else:
        options |= {"max_evaluations": BUDGET, "max_seconds": seconds}
        package = mohboa if watch.several else bism
        package.maximize(watch, n_bits, method=method, seed=seed, n_threads=1, **options)
    return watch.reached


def without(row: Row, seed: int, part: str) -> Any:
    watch, n_bits, options = watched(row, seed)
    optimizer = (mohboa if watch.several else bism).Hybrid(n_bits, direction="maximize", seed=seed)
    optimizer._without = (part,)
    optimizer.run(watch, max_evaluations=ABLATION_BUDGET, **options)
    return watch.reached


def shortfall(row: Row, seed: int, budget: int) -> float:
    problem = row.make(seed)
    blur = disguise("noisy", problem.n_bits, problem.target, seed)
    options = {"noisy": True, "seed": seed, "max_evaluations": budget}
    result = bism.maximize(lambda x: blur(x, problem(x)), problem.n_bits, **options)
    return float((problem.target - problem(result.x)) / abs(problem.target))


def returned(data: Path | None, seeds: range) -> None:
    print_heading("Problem", "Evaluations", "Short of the optimum", "At worst")
    for row in inexact(data):
        if budget := NOISY_BUDGETS.get(row.name.removesuffix(", noisy")):
            gaps = [shortfall(row, seed, budget) for seed in seeds]
            print_row(row.name, f"{budget:,}", f"{np.median(gaps):.2%}", f"{max(gaps):.2%}")


def medians(row: Row, seeds: range, run: Callable[[Row, int], Any]) -> Any:
    """Evaluations and seconds. It gives up once most runs have failed."""
    runs = []
    for seed in seeds:
        runs.append(run(row, seed) or (np.inf, np.inf))
        if 2 * np.isinf(runs).all(axis=1).sum() > len(seeds):
            return np.inf, np.inf
    return np.median(runs, axis=0)


def compare(rows: list[Row], methods: list[str], seeds: range, seconds: float) -> None:
    recorded = ("Best peer, recorded", "Recorded / hybrid") if rows[0].recorded else ()
    print_heading("Problem", *methods, *recorded)
    ratios = []
    for row in rows:
        found = [medians(row, seeds, partial(race, method=m, seconds=seconds)) for m in methods]
        ratios.append(row.recorded / found[0][0])
        cells = [
            f"{count:,.0f} in {time:.3g} s" if count < np.inf else "-" for count, time in found
        ]
        if recorded:
            cells += [f"{row.recorded:,} {row.peer}", f"{ratios[-1]:.1f}"]
        print_row(row.name, *cells)
    if recorded:
        print(f"Geometric mean of the last column: {np.prod(ratios) ** (1 / len(ratios)):.1f}")


def ablate(data: Path | None, seeds: range) -> None:
    rows = [row for table in TABLES.values() for row in table(data) if row.name in ABLATED]
    rows.append(Row("onemax 100, rugged", rugged))
    rows.append(Row("12 of 100, by a penalty", penalized))
    parts = ["nothing", *(part for part in PARTS if part not in ("solver", "walk"))]
    print_heading("Without", *parts)
    for row in rows:
        runs = [partial(without, part=part) for part in parts]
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
    parser.add_argument("--returned", action="store_true")
    parser.add_argument("--files", action="store_true")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    if arguments.files:
        if arguments.data is None:
            parser.error("--files needs --data")
        return solve_files(arguments.data, seeds[0])
    if arguments.returned:
        return returned(arguments.data, seeds)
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
