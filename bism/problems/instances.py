"""Compiled objectives from an instance's arrays. `pairs` has two 0-based positions to a row."""

from math import sqrt

import numpy as np
from numpy.typing import NDArray

from bism._ext.problems.instances import Linear, Terms
from bism.strings import Floats

Integers = NDArray[np.integer]


def _pair_terms(
    n_bits: int, literals: Integers, weights: Floats, offset: float, parity: bool
) -> Terms:
    if 0 < len(literals) <= 10_000:
        # Terms from one tile of the matrix share their look-ups. A tile holds about 64 of them.
        first, second = np.sort(np.abs(literals)).T
        order = np.lexsort((second, first // max(4, int(n_bits * sqrt(32 / len(literals))))))
        literals, weights = literals[order], weights[order]
    ends = np.arange(2, literals.size + 1, 2)
    return Terms(n_bits, literals.ravel(), ends, weights, offset, parity, None)


def quadratic_form(n_bits: int, pairs: Integers, entries: Floats) -> Terms:
    """x'Qx, for a symmetric Q given by one triangle."""
    weights = np.where(pairs[:, 0] == pairs[:, 1], entries, 2 * entries)
    return _pair_terms(n_bits, -(pairs + 1), weights, 0, parity=False)


def cut_weight(n_bits: int, pairs: Integers, weights: Floats) -> Terms:
    literals = pairs + 1
    literals[:, 1] *= -1
    return _pair_terms(n_bits, literals, weights, 0, parity=True)


def spin_glass(n_bits: int, pairs: Integers, couplings: Floats) -> Terms:
    """-sum J s_i s_j. An edge adds J, and 2J less when its spins agree."""
    return _pair_terms(n_bits, pairs + 1, -2 * couplings, float(couplings.sum()), parity=True)


def _in_whole_units(values: Floats) -> tuple[Floats, float] | None:
    """Decimals times the power of ten that makes them whole, if their sums are then exact."""
    total = np.abs(values).sum()
    for scale in (float(10**power) for power in range(23)):
        if total * scale > 2**53:
            break
        units = np.rint(values * scale)
        if np.array_equal(units / scale, values):
            return units, scale
    return None


def knapsacks(profits: Floats, weights: Floats, capacities: Floats) -> Linear:
    """Each knapsack's profit is an objective, and its capacity minus its load a constraint."""
    rows = [_in_whole_units(row) or (row, 1.0) for row in np.insert(profits, 0, 0, axis=1)]
    for row in np.column_stack([capacities, -weights]):
        exact = _in_whole_units(row)
        if exact is None:  # sums will round, and an exact fit must hold all the same
            row[0] *= 1 + len(row) * np.finfo(np.float64).eps
        rows.append(exact or (row, 1.0))
    table = np.array([units for units, _ in rows])
    return Linear(table[:, 1:], table[:, 0], [scale for _, scale in rows], len(capacities))
