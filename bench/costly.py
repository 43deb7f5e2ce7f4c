"""gcc's flags for the size of a small C file, beside Optuna's TPE, and the guide's own time.

python -m bench.costly [--only time flags] [--seeds 5] [--first-seed 101]

`flags` needs gcc and binutils, and takes minutes, most of them in Optuna's TPE.
"""

import argparse
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

import bism
from bench.report import Timed, print_heading, print_row

COMPILES = (50, 100, 300)
SOURCE = """
struct node { int key; struct node *left, *right; };
static void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }
void sort(int *v, int n) {
    if (n < 2) return;
    int last = 0;
    for (int i = 1; i < n; i++) if (v[i] < v[0]) swap(v + ++last, v + i);
    swap(v, v + last); sort(v, last); sort(v + last + 1, n - last - 1);
}
int height(struct node *t) {
    if (!t) return 0;
    int a = height(t->left), b = height(t->right);
    return 1 + (a > b ? a : b);
}
void multiply(float c[8][8], float a[8][8], float b[8][8]) {
    for (int i = 0; i < 8; i++) for (int j = 0; j < 8; j++) for (int k = 0; k < 8; k++)
        c[i][j] += a[i][k] * b[k][j];
}
int run(const char *code, int *top) {
    for (;; code++) switch (*code) {
        case '+': top[-1] += *top; top--; break;
        case '-': top[-1] -= *top; top--; break;
        case '*': top[-1] *= *top; top--; break;
        case '/': top[-1] /= *top; top--; break;
        case 's': swap(top, top - 1); break;
        case 0: return *top;
        default: *++top = *code % 10;
    }
}
"""

Flags = Mapping[str, Any]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def code_size(folder: Path, flags: Flags) -> float:
    switches = [f"-f{name}" if on else f"-fno-{name}" for name, on in flags.items()]
    try:
        output_of("gcc", "-O2", *switches, "-c", folder / "small.c", "-o", folder / "small.o")
    except subprocess.CalledProcessError:
        return np.nan
    return float(output_of("size", folder / "small.o").splitlines()[1].split()[0])


def switches_of_gcc(folder: Path) -> list[str]:
    """Those that it takes both on and off."""
    listing = output_of("gcc", "-O2", "-Q", "--help=optimizers")
    names = re.findall(r"^\s+-f([\w-]+)\s+\[(?:en|dis)abled\]", listing, re.MULTILINE)
    return [name for name in names if all(code_size(folder, {name: on}) > 0 for on in (0, 1))]


def hybrid_sizes(size: Callable[[Flags], float], names: list[str], seed: int) -> Any:
    space = dict.fromkeys(names, bool)
    result = bism.minimize(size, space, max_evaluations=COMPILES[-1], seed=seed)
    return result.to_frame()["value"]


def tpe_sizes(size: Callable[[Flags], float], names: list[str], seed: int) -> Any:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(
        lambda trial: size({name: trial.suggest_categorical(name, [0, 1]) for name in names}),
        n_trials=COMPILES[-1],
    )
    return [trial.value for trial in study.trials]


def flags(seeds: range) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "small.c").write_text(SOURCE)
        names = switches_of_gcc(Path(folder))
        print_heading(f"Median bytes, {len(names)} flags", *(f"{n} compiles" for n in COMPILES))
        for label, search in (("Hybrid", hybrid_sizes), ("Optuna's TPE", tpe_sizes)):
            runs = [search(lambda on: code_size(Path(folder), on), names, seed) for seed in seeds]
            sizes = np.array(runs, float)
            print_row(label, *(np.median(np.nanmin(sizes[:, :n], axis=1)) for n in COMPILES))


def own_milliseconds(n_bits: int, seed: int) -> float:
    """On a function that keeps the guide busy: a chain of random couplings."""
    couplings = np.random.default_rng(seed).normal(size=n_bits - 1)
    function, start = Timed(lambda x: couplings @ (x[1:] != x[:-1])), perf_counter()
    bism.maximize(function, n_bits, max_evaluations=300, seed=seed)
    return 1e3 * (perf_counter() - start - function.seconds) / function.count


def time(seeds: range) -> None:
    print_heading("Bits", "Own ms an evaluation, over 300")
    for n_bits in (20, 100, 1000):
        print_row(n_bits, f"{np.median([own_milliseconds(n_bits, seed) for seed in seeds]):.2f}")


def main() -> None:
    tables = {table.__name__: table for table in (time, flags)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=101)
    arguments = parser.parse_args()
    for name in arguments.only:
        tables[name](range(arguments.first_seed, arguments.first_seed + arguments.seeds))


if __name__ == "__main__":
    main()
