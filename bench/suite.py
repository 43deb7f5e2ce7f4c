"""The problems on which methods race to the optimum, with the C++ peers' recorded evaluations.

The recorded figures are medians of 5 to 9 runs with scrambled bits, from Goldman's P3 and hBOA,
the authors' DSMGA-II and a public fork of MO-GOMEA. DSMGA-II and hBOA had their populations tuned
at no charge, and all of them count repeated strings.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import bism
import mohboa
from bench.instances import instance
from bism import problems


class Row(NamedTuple):
    name: str
    make: Callable[[int], bism.Problem]  # from a seed
    recorded: int
    peer: str
    noisy: bool = False


def scrambled(problem: bism.Problem, seed: int) -> bism.Problem:
    """The problem maximized, with its bits reordered and some of them flipped."""
    generator = np.random.default_rng(seed)
    order, mask = generator.permutation(problem.n_bits), generator.random(problem.n_bits) < 0.5
    sign = 1 if problem.direction == "maximize" else -1

    def function(strings: Any) -> Any:
        return sign * problem(strings[..., order] ^ mask)

    return bism.Problem(
        function, problem.n_bits, "maximize", target=sign * problem.target, vectorized=True
    )


FORMS = ("rounded", "curved", "rough", "dense", "noisy")


def disguise(form: str, n_bits: int, optimum: float, seed: int) -> Callable[[Any, Any], Any]:
    """A function of strings and their plain values, as real functions are: not quite a polynomial.

    The ripples are fixed functions of the whole string, and too small to hide the optimum for long.
    """
    generator = np.random.default_rng([seed, 1])
    fast, slow = generator.normal(0, 1000, n_bits), generator.normal(0, n_bits**-0.5, n_bits)
    forms = {
        "plain": lambda x, value: value,
        "rounded": lambda x, value: np.round(value / 3, 4),
        "curved": lambda x, value: np.exp(20 * value / abs(optimum)),
        "rough": lambda x, value: value + 0.01 * np.sin(x @ fast),
        "dense": lambda x, value: value + 0.02 * np.tanh(2 * (x @ slow)),
        "noisy": lambda x, value: value + generator.normal(0, 0.3, np.shape(value)),
    }
    return forms[form]


def steep(problem: bism.Problem) -> bism.Problem:
    """The same order on strings, with values that no small polynomial fits."""
    curve = disguise("curved", problem.n_bits, problem.target, 0)

    def function(strings: Any) -> Any:
        return curve(strings, problem(strings))

    target = curve(None, problem.target)
    return bism.Problem(function, problem.n_bits, "maximize", target=target, vectorized=True)


def single_objective(data: Path | None) -> list[Row]:
    def named(factory: Any, n_bits: int) -> Callable[[int], bism.Problem]:
        return lambda seed: factory(n_bits, scramble=seed)

    def nk(n_bits: int) -> Callable[[int], bism.Problem]:
        return lambda seed: problems.nk(n_bits, 4, seed, scramble=seed)

    def files(pattern: str, first: int) -> Callable[[int], bism.Problem]:
        return lambda seed: scrambled(instance(data, pattern.format(first + seed % 5)), seed)

    def ising(n_bits: int) -> Callable[[int], bism.Problem]:
        return files(f"ising/IsingSpinGlass_pm_{n_bits}_{{}}.txt", 0)

    rows = [
        Row("trap-5 100", named(problems.trap, 100), 12_100, "DSMGA-II"),
        Row("trap-5 200", named(problems.trap, 200), 23_900, "DSMGA-II"),
        Row("trap-5 400", named(problems.trap, 400), 48_000, "DSMGA-II"),
        Row("HIFF 128", named(problems.hiff, 128), 12_500, "P3"),
        Row("HIFF 256", named(problems.hiff, 256), 32_000, "P3"),
        Row("HIFF 512", named(problems.hiff, 512), 101_000, "P3"),
        Row("HTrap1 81", named(problems.htrap1, 81), 28_000, "hBOA"),
        Row("HTrap1 243", named(problems.htrap1, 243), 261_000, "hBOA"),
        Row("NK 100", nk(100), 109_000, "DSMGA-II"),
        Row("NK 200", nk(200), 282_000, "DSMGA-II"),
        Row("Ising 100", ising(100), 11_200, "P3"),
        Row("Ising 196", ising(196), 40_000, "P3"),
        Row("Ising 400", ising(400), 140_000, "P3"),
        Row("uf100", files("cnf/uf100-0{}.cnf", 1), 88_000, "P3"),
    ]
    return [row for row in rows if data or not row.name.startswith(("Ising", "uf"))]


def curved(data: Path | None) -> list[Row]:
    """The peers only compare values, so their figures carry over."""
    return [
        row._replace(name=f"{row.name}, steep", make=lambda seed, row=row: steep(row.make(seed)))
        for row in single_objective(data)
        if row.name in ("trap-5 100", "NK 100", "Ising 196", "uf100")
    ]


def multiobjective(data: Path | None) -> list[Row]:
    def row(factory: Any, n_bits: int, recorded: int) -> Row:
        name = f"{factory.__name__.replace('_', '-')} {n_bits}"
        return Row(name, lambda seed: factory(n_bits, scramble=seed), recorded, "MO-GOMEA")

    return [
        row(mohboa.problems.onemax_zeromax, 100, 16_000),
        row(mohboa.problems.dec3_invdec3, 60, 23_000),
        row(mohboa.problems.trap5_invtrap5, 50, 12_000),
        row(mohboa.problems.trap5_invtrap5, 100, 41_000),
    ]


def rugged(seed: int) -> bism.Problem:
    """Onemax on 100 bits less 2 for an odd count, so that single flips mislead."""
    onemax = problems.onemax(100, scramble=seed)

    def function(strings: Any) -> Any:
        ones = onemax(strings)
        return ones - 2 * (ones % 2)

    return bism.Problem(function, 100, "maximize", target=100, vectorized=True)


def noisy_onemax(seed: int) -> bism.Problem:
    """On 100 bits, with noise of standard deviation 2, until a mean reaches 99."""
    onemax, generator = problems.onemax(100, scramble=seed), np.random.default_rng(seed)

    def function(strings: Any) -> Any:
        return onemax(strings) + generator.normal(0, 2, len(strings))

    return bism.Problem(function, 100, "maximize", target=99, vectorized=True)


def penalized(seed: int) -> bism.Problem:
    """The heaviest 12 of 100 weights, where each one too many costs more than it can bring."""
    weights = np.random.default_rng(seed).integers(1, 1000, 100)

    def function(strings: Any) -> Any:
        return strings @ weights - 2000 * np.maximum(0, strings.sum(axis=-1) - 12)

    target = np.sort(weights)[-12:].sum()
    return bism.Problem(function, 100, "maximize", target=target, vectorized=True)


TABLES = {"single": single_objective, "curved": curved, "fronts": multiobjective}
