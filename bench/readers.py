"""Seconds to read files of a million lines, beside the nearest peers.

    python -m bench.readers [--lines 1000000] [--repeats 3]

Our time includes every check and compiling the objective; the peers only parse. Ours takes one
thread. pandas takes all cores for a large plain file, so it is also timed with one.
"""

import argparse
import gzip
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bism.problems
import mohboa.problems

try:
    from pysat.formula import CNF, WCNF
except ModuleNotFoundError:
    CNF = WCNF = None


def write(path, header, rows, layout):
    lines = [layout.format(*row) for row in rows.tolist()]
    path.write_text("\n".join([*header, *lines, ""]))
    return path


def on_one_thread(call):
    with pd.option_context("mode.max_threads", 1):
        call()


def numeric_peers(path, skip, delimiter=" "):
    return {
        "numpy.loadtxt": partial(np.loadtxt, path, skiprows=skip, delimiter=delimiter),
        "pandas": partial(pd.read_csv, path, skiprows=skip, sep=delimiter, header=None),
    }


def cases(folder, count):
    """Yields each file's title, our call and the peers' calls."""
    rng, n_bits = np.random.default_rng(0), count // 4
    read, read_table = bism.problems.read, bism.problems.read_table

    literals = rng.integers(1, n_bits + 1, (count, 3)) * rng.choice([-1, 1], (count, 3))
    cnf = write(folder / "a.cnf", [f"p cnf {n_bits} {count}"], literals, "{} {} {} 0")
    packed = folder / "a.cnf.gz"
    packed.write_bytes(gzip.compress(cnf.read_bytes(), 1))
    weighted = np.column_stack([rng.integers(1, 1000, count), literals])
    wcnf = write(folder / "a.wcnf", [], weighted, "{} {} {} {} 0")
    for title, path, peer in ("cnf", cnf, CNF), ("cnf.gz", packed, CNF), ("wcnf", wcnf, WCNF):
        peers = {"python-sat": partial(peer, from_file=str(path))} if peer else {}
        yield title, partial(read, path), peers | numeric_peers(path, int(path != wcnf))

    pairs = np.sort(rng.integers(1, n_bits, (count, 2)))
    edges = np.column_stack([pairs, rng.integers(-99, 100, count)])
    for format, header, layout in [
        ("maxcut", [f"{n_bits} {count}"], "{} {} {}"),
        ("qubo", [f"{n_bits} {count}"], "{} {} {}.125"),
        ("ising", ["0 " + "0" * n_bits, str(count)], "{} {} {}"),
    ]:
        path = write(folder / format, header, edges, layout)
        direction = "minimize" if format == "qubo" else None
        yield (
            format,
            partial(read, path, format, direction=direction),
            numeric_peers(path, len(header)),
        )

    items = rng.integers(1, 1000, (count, 2))
    path = write(folder / "knapsack", [f"{count} {count}"], items, "{} {}")
    yield "knapsack", partial(read, path, "knapsack"), numeric_peers(path, 1)

    size = count // 6
    rows = np.column_stack([np.arange(1, size + 1), items[:size]]).tolist()
    body = "".join(" item {}:\n  weight: +{}\n  profit: +{}\n".format(*row) for row in rows)
    knapsacks = "".join(f"=\nknapsack {k}:\n capacity: +{count}\n{body}" for k in (1, 2))
    path = folder / "mo-knapsack"
    path.write_text(f"knapsack problem specification (2 knapsacks, {size} items)\n{knapsacks}")
    peers = {"pandas": partial(pd.read_csv, path, sep=":", skiprows=2, header=None, comment="=")}
    yield "mo-knapsack", partial(mohboa.problems.read, path), peers

    bits, names = rng.integers(0, 2, (count, 30)), [",".join(f"x{i}" for i in range(30))]
    layout = ",".join(["{}"] * 30)
    path = write(folder / "a.csv", names, bits, layout)
    yield "table of 0,1", partial(read_table, path), numeric_peers(path, 1, ",")
    path = write(folder / "b.csv", names, bits == 1, layout)
    yield "table of True,False", partial(read_table, path), {"pandas": partial(pd.read_csv, path)}
    path = write(folder / "a.txt", [], bits, "{}" * 30)
    peers = {"numpy.loadtxt": lambda: np.loadtxt(path, "S30").view(np.uint8) == ord("1")}
    yield "lines of 010110", partial(read_table, path), peers


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    def seconds(call):
        return min(timeit.repeat(call, number=1, repeat=args.repeats))

    print("| File | Ours, s | Peers, s | Fastest peer / ours |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for title, call, peers in cases(Path(folder), args.lines):
            if "pandas" in peers:
                peers["pandas on one thread"] = partial(on_one_thread, peers["pandas"])
            ours, theirs = seconds(call), {name: seconds(peer) for name, peer in peers.items()}
            listed = ", ".join(f"{name} {value:.3f}" for name, value in theirs.items())
            print(f"| {title} | {ours:.3f} | {listed} | {min(theirs.values()) / ours:.1f} |")


if __name__ == "__main__":
    main()
