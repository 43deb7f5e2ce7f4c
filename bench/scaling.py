"""Time and memory at ten times the usual sizes, and at the stated limits. Linux only.

python -m bench.scaling [--only growth long limits]

Each case runs in a new process, capped at 8 GB of address space and 120 s of CPU time. Memory is
the growth of the resident peak during the call, which does not include making its input.
"""

import argparse
import gzip
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
import psutil

import bism
import mohboa
from bench.report import print_heading, print_row
from bism.profiling import aligned_chunks

Call = Callable[[], object]
MOST_BYTES, MOST_SECONDS = 8 << 30, 120


def model(name: str, n_bits: int, count: int) -> Call:
    population = bism.Population(aligned_chunks(n_bits, count, seed=1))
    return partial(getattr(bism, name), population, n_threads=1)


def run(name: str, n_bits: int, evaluations: int, **options: Any) -> Call:
    """On an NK landscape, or on two knapsacks for a method of mohboa."""
    if name.startswith("mohboa"):
        method, problem = getattr(mohboa, name[7:]), mohboa.problems.knapsack(n_bits, seed=1)
    else:
        method, problem = getattr(bism, name), bism.problems.nk(n_bits, 2, seed=1, scramble=1)
    optimizer = method(n_bits, direction="maximize", seed=1, n_threads=1, **options)
    return partial(optimizer.run, problem, target=None, max_evaluations=evaluations)


def generations(name: str, n_bits: int, size: int) -> Call:
    return run(name, n_bits, 6 * size, population_size=size)


def timed_run(name: str, n_bits: int, **options: Any) -> Call:
    return run(name, n_bits, 10**9, max_seconds=10, **options)


def many_objectives(method: str) -> Call:
    weights = np.random.default_rng(1).normal(size=(255, 100))
    return partial(mohboa.maximize, weights.dot, 100, method=method, seed=1, max_seconds=10)


def repeated_file(name: str, header: str, lines: str, times: int) -> Call:
    folder = TemporaryDirectory()
    path = Path(folder.name, name)
    pack = gzip.compress if name.endswith(".gz") else bytes
    path.write_bytes(pack(header.encode()) + pack(lines.encode()) * times)
    read = bism.problems.read_table if ".csv" in name else bism.problems.read
    return lambda: (read(path), folder)


def clauses(count: int) -> Call:
    literals = np.random.default_rng(1).integers(1, 10**6, (10**5, 3)).tolist()
    lines = "".join(f"{a} -{b} {c} 0\n" for a, b, c in literals)
    return repeated_file("a.cnf", f"p cnf {10**6} {count}\n", lines, count // 10**5)


# Each has a maker of one size, the usual size, and the stated growth of time and of memory.
GROWTH: dict[str, tuple[Callable[[int], Call], int, int, int]] = {
    "`building_blocks`, strings": (lambda n: model("building_blocks", 1000, n), 30_000, 10, 10),
    "`building_blocks`, bits": (lambda n: model("building_blocks", n, 3000), 2000, 100, 10),
    "`learn_network`, strings": (lambda n: model("learn_network", 1000, n), 30_000, 10, 10),
    "`learn_network`, bits": (lambda n: model("learn_network", n, 3000), 2000, 100, 100),
    "`Hybrid`, bits": (lambda n: run("Hybrid", n, 100_000), 500, 10, 10),
    "`Hybrid`, evaluations": (lambda n: run("Hybrid", 200, n), 200_000, 10, 10),
    "`mohboa.Hybrid`, bits": (lambda n: run("mohboa.Hybrid", n, 100_000), 250, 10, 10),
    "`BISM`, population": (lambda n: generations("BISM", 200, n), 2000, 100, 10),
    "`BISM`, bits": (lambda n: generations("BISM", n, 2000), 500, 100, 10),
    "`HBOA`, population": (lambda n: generations("HBOA", 200, n), 5000, 10, 10),
    "`HBOA`, bits": (lambda n: generations("HBOA", n, 2000), 500, 100, 100),
    "`MOHBOA`, population": (lambda n: generations("mohboa.MOHBOA", 200, n), 5000, 10, 10),
    "`MOHBOA`, bits": (lambda n: generations("mohboa.MOHBOA", n, 2000), 500, 100, 100),
    "`read`, clauses": (clauses, 10**6, 10, 10),
}
LIMITS: dict[str, Callable[[], Call]] = {
    "`Hybrid`, 1,000,000 bits": partial(timed_run, "Hybrid", 10**6),
    "`mohboa.Hybrid`, 1,000,000 bits": partial(timed_run, "mohboa.Hybrid", 10**6),
    "`BISM`, 50,000 bits": partial(timed_run, "BISM", 50_000),
    "`HBOA`, 50,000 bits": partial(timed_run, "HBOA", 50_000),
    "`MOHBOA`, 50,000 bits": partial(timed_run, "mohboa.MOHBOA", 50_000),
    "`BISM`, 1,000,000 strings": partial(timed_run, "BISM", 100, population_size=10**6),
    "`HBOA`, 1,000,000 strings": partial(timed_run, "HBOA", 100, population_size=10**6),
    "`MOHBOA`, 1,000,000 strings": partial(timed_run, "mohboa.MOHBOA", 100, population_size=10**6),
    "`Hybrid`, batches of 65,536": partial(timed_run, "Hybrid", 1000, batch_size=65_536),
    "`mohboa.Hybrid`, 255 objectives": partial(many_objectives, "hybrid"),
    "`MOHBOA`, 255 objectives": partial(many_objectives, "mohboa"),
    "`building_blocks`, 100,000,000 strings": partial(model, "building_blocks", 10, 10**8),
    "`learn_network`, 100,000,000 strings": partial(model, "learn_network", 10, 10**8),
    "`learn_network`, 50,000 bits": partial(model, "learn_network", 50_000, 1000),
    "`learn_network`, 50,005 bits": partial(model, "learn_network", 50_005, 1000),
    "`read`, 10,000,000 clauses": partial(clauses, 10**7),
    "`read`, 10 GB of clauses in gzip": partial(
        repeated_file, "a.wcnf.gz", "", "1 1 2 3 0\n" * 10**6, 1000
    ),
    "`read_table`, 10 GB of rows in gzip": partial(
        repeated_file, "a.csv.gz", "", ("01" * 50 + "\n") * 10**5, 1000
    ),
}


def measure(name: str, factor: int) -> tuple[float, float, str]:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    call = LIMITS[name]() if name in LIMITS else GROWTH[name][0](factor * GROWTH[name][1])
    Path("/proc/self/clear_refs").write_text("5")  # resets the resident peak
    before, start = psutil.Process().memory_info().rss, perf_counter()
    try:
        evaluations = getattr(call(), "evaluations", None)
        outcome = "done" if evaluations is None else f"{evaluations:,} evaluations"
    except ValueError:
        outcome = "refused"
    seconds = perf_counter() - start
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    return seconds, (peak - before) / 1e6, outcome


def apart(name: str, factor: int = 1) -> tuple[float, float, str]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, name, factor).result()


def growth() -> None:
    print_heading("Ten times the", "From", "Seconds", "Stated", "MB", "Stated")
    for name, (_, size, time_factor, memory_factor) in GROWTH.items():
        (seconds, peak, _), (more_seconds, higher_peak, _) = apart(name), apart(name, 10)
        times = f"{seconds:.3g} to {more_seconds:.3g}", f"{time_factor}x"
        print_row(
            name, f"{size:,}", *times, f"{peak:.0f} to {higher_peak:.0f}", f"{memory_factor}x"
        )


def long() -> None:
    print_heading("On 20,000 bits", "Evaluations", "Microseconds for each")
    for name in "BISM", "HBOA":
        for evaluations in 5000, 50_000:
            call, start = run(name, 20_000, evaluations), perf_counter()
            call()
            print_row(
                name, f"{evaluations:,}", f"{(perf_counter() - start) / evaluations * 1e6:.0f}"
            )


def limits() -> None:
    print_heading("At a limit", "Seconds", "MB", "Outcome")
    for name in LIMITS:
        seconds, peak, outcome = apart(name)
        print_row(name, f"{seconds:.1f}", f"{peak:,.0f}", outcome)


def main() -> None:
    parts = {part.__name__: part for part in (growth, long, limits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().only:
        parts[name]()


if __name__ == "__main__":
    main()
