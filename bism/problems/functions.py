"""Test functions with known optima. `scramble` is a seed for `scrambling`, or None for none."""

import math

import numpy as np
from numpy.typing import NDArray

from bism._ext.problems.functions import HIFF, NK, HTrap, LeadingOnes, OneMax, Traps
from bism.checks import check_int, check_n_bits
from bism.problem import Problem
from bism.problems.instances import spin_glass
from bism.seeds import frozen, integers_below

MAX_NK_ENTRIES = 2**26


def instance_generator(name: str, seed: int) -> np.random.RandomState:
    """A stream unrelated to that of an optimizer, or of another `name`, with the same seed."""
    return frozen(np.random.PCG64([*name.encode(), check_int(name, seed, 0)]))


def scrambling(n_bits: int, scramble: int | None) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The `order` and `flips` with which a scrambled function reads `x[order] ^ flips`."""
    n_bits = check_n_bits(n_bits)
    if scramble is None:
        return np.arange(n_bits), np.zeros(n_bits, np.bool_)
    generator = instance_generator("scramble", scramble)
    return generator.permutation(n_bits), generator.random_sample(n_bits) < 0.5


def count_blocks(n_bits: int, size: int) -> int:
    blocks, rest = divmod(check_n_bits(n_bits), size)
    if rest:
        raise ValueError(f"n_bits must be a multiple of {size}, not {n_bits}")
    return blocks


def trap_scores(k: int) -> list[int]:
    """Equation 1 of the first paper, by the number of ones, with f_high = k and f_low = k - 1."""
    return [*range(k - 1, -1, -1), k]


def _tree_height(n_bits: int, base: int) -> int:
    height = max(1, round(math.log(check_n_bits(n_bits), base)))
    if base**height != n_bits:
        raise ValueError(f"n_bits must be a power of {base}, such as {base**height}, not {n_bits}")
    return height


def onemax(n_bits: int, *, scramble: int | None = None) -> Problem:
    """The number of ones."""
    function = OneMax(*scrambling(n_bits, scramble), False)
    return Problem(function, function.n_bits, "maximize", target=n_bits, name="onemax")


def leading_ones(n_bits: int, *, scramble: int | None = None) -> Problem:
    """The number of ones before the first zero."""
    function = LeadingOnes(*scrambling(n_bits, scramble))
    return Problem(function, function.n_bits, "maximize", target=n_bits, name="leading-ones")


def trap(n_bits: int, k: int = 5, *, scramble: int | None = None) -> Problem:
    """A sum over blocks of k bits. A block scores k for all ones, else k - 1 minus its ones."""
    k = check_int("k", k, 2, 63)
    count_blocks(n_bits, k)
    function = Traps(*scrambling(n_bits, scramble), trap_scores(k), 1, False)
    return Problem(function, function.n_bits, "maximize", target=n_bits, name=f"trap-{k}")


def hiff(n_bits: int, *, scramble: int | None = None) -> Problem:
    """Hierarchical if-and-only-if: each aligned block of 2^j equal bits scores 2^j."""
    optimum = n_bits * (_tree_height(n_bits, 2) + 1)
    function = HIFF(*scrambling(n_bits, scramble))
    return Problem(function, function.n_bits, "maximize", target=optimum, name="hiff")


def htrap1(n_bits: int, *, scramble: int | None = None) -> Problem:
    """Three-bit traps in a tree, in which only the root prefers ones to zeros."""
    height = _tree_height(n_bits, 3)
    function = HTrap(*scrambling(n_bits, scramble), 1)
    return Problem(function, function.n_bits, "maximize", target=n_bits * height, name="htrap1")


def htrap2(n_bits: int, *, scramble: int | None = None) -> Problem:
    """As `htrap1`, but every level below the root prefers zeros."""
    height = _tree_height(n_bits, 3)
    function = HTrap(*scrambling(n_bits, scramble), 1 + 0.1 / height)
    return Problem(function, function.n_bits, "maximize", target=n_bits * height, name="htrap2")


def nk(n_bits: int, k: int = 4, seed: int = 0, *, scramble: int | None = None) -> Problem:
    """A sum of random tables in [0, 1), one for each k + 1 adjacent bits, with no wrap-around."""
    n_bits = check_n_bits(n_bits)
    k = check_int("k", k, 0, min(n_bits - 1, 24))
    shape = n_bits - k, 2 << k
    if math.prod(shape) > MAX_NK_ENTRIES:
        raise ValueError(f"n_bits and k need tables of more than {MAX_NK_ENTRIES:,} entries")
    tables = instance_generator("seed", seed).random_sample(shape)
    # The best sum so far, by its last k bits. Adding in the function's order rounds as it does.
    best = np.zeros(1 << k)
    for table in tables:
        best = (table.reshape(2, -1) + best).reshape(-1, 2).max(axis=1)
    function = NK(*scrambling(n_bits, scramble), tables)
    return Problem(function, n_bits, "maximize", target=float(best.max()), name=f"nk-{k}")


def ising(side: int, seed: int = 0) -> Problem:
    """The energy of a spin glass on a `side` by `side` torus, with random couplings of +-1."""
    side = check_int("side", side, 2, 1000)
    grid = np.arange(side * side).reshape(side, side)
    edges = np.stack([grid, np.roll(grid, -1, 1), grid, np.roll(grid, -1, 0)], -1).reshape(-1, 2)
    couplings = 2.0 * integers_below(2, len(edges), instance_generator("seed", seed)) - 1
    return Problem(spin_glass(grid.size, edges, couplings), grid.size, "minimize", name="ising")
