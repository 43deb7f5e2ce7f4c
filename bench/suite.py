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
    recorded: int = 0
    peer: str = ""
    form: str = "plain"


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


def disguise(form: str, n_bits: int, optimum: float, seed: int) -> Callable[[Any, Any], Any] | None:
    """A function of strings and their plain values, as real functions are: not quite a polynomial.

    The ripples are fixed functions of the whole string, and too small to hide the optimum for long.
    """
    generator = np.random.default_rng([seed, 1])
    fast, slow = generator.normal(0, 1000, n_bits), generator.normal(0, n_bits**-0.5, n_bits)
    forms = {
        "rounded": lambda x, value: np.round(value / 3, 4),
        "curved": lambda x, value: np.exp(20 * value / abs(optimum)),
        "rough": lambda x, value: value + 0.01 * np.sin(x @ fast),
        "dense": lambda x, value: value + 0.02 * np.tanh(2 * (x @ slow)),
        "noisy": lambda x, value: value + generator.normal(0, 0.3, np.shape(value)),
    }
    return None if form == "plain" else forms[form]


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


def inexact(data: Path | None) -> list[Row]:
    """Four problems in each form, and a larger spin glass."""
    rows = {row.name: row for row in single_objective(data)}
    cells = [
        (name, form) for name in ("trap-5 100", "Ising 196", "NK 100", "uf100") for form in FORMS
    ]
    return [
        Row(f"{name}, {form}", rows[name].make, form=form)
        for name, form in [*cells, ("Ising 400", "rough")]
        if name in rows
    ]


def beside(first: bism.Problem, second: bism.Problem) -> bism.Problem:
    """The sum of two maximized problems, each on bits of its own."""

    def function(strings: Any) -> Any:
        return first(strings[..., : first.n_bits]) + second(strings[..., first.n_bits :])

    n_bits, target = first.n_bits + second.n_bits, first.target + second.target
    return bism.Problem(function, n_bits, "maximize", target=target, vectorized=True)


def others(data: Path | None) -> list[Row]:
    """More families, rough and noisy. No constant of the regression was set on them."""
    makers: dict[str, Callable[[int], bism.Problem]] = {
        "trap-4 120": lambda seed: problems.trap(120, 4, scramble=seed),
        "NK 150, k = 2": lambda seed: problems.nk(150, 2, seed, scramble=seed),
        "NK 60, k = 5": lambda seed: problems.nk(60, 5, seed, scramble=seed),
    }
    for name in ("cnf/uf50-01.cnf", "maxcut/g05_60.0", "qubo/bqp100-1.sparse") if data else ():
        makers[Path(name).name] = lambda seed, name=name: scrambled(instance(data, name), seed)
    return [
        Row(f"{name}, {form}", make, form=form)
        for name, make in makers.items()
        for form in ("rough", "noisy")
    ]


def hierarchies(data: Path | None) -> list[Row]:
    """Where the regression cannot do the work alone."""

    def htrap_beside_nk(seed: int) -> bism.Problem:
        return scrambled(beside(problems.htrap1(81), problems.nk(100, 4, seed)), seed)

    return [
        Row("HTrap1 81 beside NK 100", htrap_beside_nk),
        Row("HIFF 128, rough", lambda seed: problems.hiff(128, scramble=seed), form="rough"),
        Row("HTrap1 81, rough", lambda seed: problems.htrap1(81, scramble=seed), form="rough"),
        Row("trap-5 2,000, rough", lambda seed: problems.trap(2000, scramble=seed), form="rough"),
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


def penalized(seed: int) -> bism.Problem:
    """The heaviest 12 of 100 weights, where each one too many costs more than it can bring."""
    weights = np.random.default_rng(seed).integers(1, 1000, 100)

    def function(strings: Any) -> Any:
        return strings @ weights - 2000 * np.maximum(0, strings.sum(axis=-1) - 12)

    target = np.sort(weights)[-12:].sum()
    return bism.Problem(function, 100, "maximize", target=target, vectorized=True)


TABLES = {
    "single": single_objective,
    "inexact": inexact,
    "others": others,
    "hierarchies": hierarchies,
    "fronts": multiobjective,
}
