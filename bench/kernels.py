"""Pair counts and building_blocks beside numpy's float32 X.T @ X, on one thread.

    python -m bench.kernels [--bits 250 1000 4096]

The population is the first paper's: 3 l strings of aligned 5-bit chunks. Each time is the least
of several, taken in turns. It compiles a small module first, with gcc or clang.
"""

import argparse
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat
from types import ModuleType

import numpy as np
from Cython.Build import cythonize
from setuptools import Distribution, Extension
from threadpoolctl import threadpool_limits

import bism
from bism.profiling import aligned_chunks

HEADER = """\
| l | X.T @ X | pair counts | faster | of AND + popcount + add | of its own loop \
| simultaneity_matrix | faster | building_blocks | faster |
|---|---|---|---|---|---|---|---|---|---|"""


def compile_helper(folder: str) -> ModuleType:
    here, package = Path(__file__).resolve().parent, Path(bism.__file__).resolve().parent
    extension = Extension(
        "pair_counts",
        [str(here / "pair_counts.pyx")],
        include_dirs=[str(here), str(package / "_ext")],
        extra_compile_args=["-O3"],
    )
    modules = cythonize(extension, build_dir=folder, include_path=[str(package.parent)], quiet=True)
    command = Distribution({"ext_modules": modules}).get_command_obj("build_ext")
    command.build_lib = command.build_temp = folder
    command.ensure_finalized()
    command.run()
    sys.path.insert(0, folder)
    return importlib.import_module("pair_counts")


def least_times(calls: list[Callable[[], object]], rounds: int) -> list[float]:
    times = [[min(repeat(call, number=1, repeat=2)) for call in calls] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def table_row(helper: ModuleType, n_bits: int) -> str:
    strings = aligned_chunks(n_bits, 3 * n_bits, seed=1)
    floats, population = strings.astype(np.float32), bism.Population(strings)
    kernel, counts = helper.PairCounts(population), np.zeros((n_bits, -n_bits // 32 * -32), "u4")
    kernel.fill(counts)
    if not np.array_equal(np.tril(counts[:, :n_bits]), np.tril(floats.T @ floats)):
        sys.exit("the kernel and numpy disagree")

    blas, pairs, matrix, blocks, usual_loop, own_loop = least_times(
        [
            lambda: floats.T @ floats,
            lambda: kernel.fill(counts),
            lambda: bism.simultaneity_matrix(strings, n_threads=1),
            lambda: bism.building_blocks(strings, seed=1, n_threads=1),
            lambda: helper.count_in_registers(False),
            lambda: helper.count_in_registers(True),
        ],
        rounds=min(100, max(2, 10_000 // n_bits)),
    )
    rate = len(strings) * n_bits * (n_bits + 1) / 2 / pairs  # padding is not credited
    usual_share = rate * usual_loop / helper.count_in_registers(False)
    own_share = rate * own_loop / helper.count_in_registers(True)
    cells = [n_bits, f"{blas * 1e3:.2f} ms", f"{pairs * 1e3:.3f} ms", f"{blas / pairs:.1f}x"]
    cells += [f"{usual_share:.0%}", f"{own_share:.0%}"]
    for seconds in matrix, blocks:
        cells += [f"{seconds * 1e3:.2f} ms", f"{blas / seconds:.1f}x"]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bits", type=int, nargs="+", default=[250, 1000, 4096])
    sizes = parser.parse_args().bits
    with TemporaryDirectory() as folder, threadpool_limits(1):
        helper = compile_helper(folder)
        print(f"Body: {bism.simd_body()}. Shares are of register-only rates.\n\n{HEADER}")
        for n_bits in sizes:
            print(table_row(helper, n_bits), flush=True)


if __name__ == "__main__":
    main()
