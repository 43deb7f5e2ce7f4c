"""Lists of weighted pairs: Biq Mac's QUBOs, rudy's graphs and P3's spin glasses."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from bism.checks import MAX_BITS
from bism.problem import Problem
from bism.problems.instances import cut_weight, quadratic_form, spin_glass
from bism.problems.scanning import MAX_TERMS, Header, Numbers, read_body, read_header
from bism.problems.text import Text
from bism.strings import Floats

ENERGY_ROUNDING = 1e-5  # files give about six digits


def _header(text: Text, layout: str) -> Header:
    expected = f"the header {layout!r}"
    header = read_header(text, expected)
    if len(header.words) != len(layout.split()):
        raise header.unexpected(expected)
    return header


def _pairs(
    text: Text, n_bits: int, count: int, first: int, what: str
) -> tuple[Numbers, NDArray[np.intc], Floats]:
    """Rows 'i j weight' whose indices start at `first`, as 0-based pairs and their weights."""
    body = read_body(text, 3 * count)
    rows = body.rows(count, "i j weight", what)
    body.refuse_more(rows.size, count, what)
    last = first + n_bits - 1
    with np.errstate(invalid="ignore"):
        indices = rows.astype(np.intc)
    wrong = (indices != rows) | (indices < first) | (indices > last)
    wrong[:, 2] = False
    body.refuse(wrong, f"index {{}} is out of range: indices are whole, from {first} to {last}")
    # numpy is several times faster along columns than along rows of two.
    pairs = np.column_stack([indices[:, 0], indices[:, 1]])
    pairs -= first
    return body, pairs, rows[:, 2].copy()


def _mirrored(n_bits: int, pairs: NDArray[np.intc]) -> NDArray[np.bool_]:
    """Marks the rows 'i j' for which there is a row 'j i' too."""
    first, second = pairs.T.astype(np.int64)
    if not ((first < second).any() and (first > second).any()):
        return np.zeros(len(pairs), np.bool_)
    found = np.isin(first * n_bits + second, second * n_bits + first)
    mirrored: NDArray[np.bool_] = found & (first != second)
    return mirrored


def _each_edge_once(
    body: Numbers, n_bits: int, pairs: NDArray[np.intc], weights: Floats
) -> tuple[NDArray[np.intc], Floats]:
    """Halves a list that gives every edge both ways. A few such pairs are parallel edges."""
    mirrored = _mirrored(n_bits, pairs)
    if 2 * mirrored.sum() <= len(pairs) - np.count_nonzero(pairs[:, 0] == pairs[:, 1]):
        return pairs, weights
    rows = np.column_stack([pairs, weights])
    mirror = rows[:, [1, 0, 2]]
    order = np.lexsort(rows.T)
    if not np.array_equal(rows[order], mirror[np.lexsort(mirror.T)]):
        cause = (
            "most edges are listed both ways, but not all or not with one weight; list each once"
        )
        raise body.error(3 * int(mirrored.argmax()), cause)
    kept = pairs[:, 0] <= pairs[:, 1]
    return pairs[kept], weights[kept]


def read_qubo(text: Text) -> Problem:
    header = _header(text, "VARIABLES ENTRIES")
    n_bits = header.count(0, "the number of variables", 1, MAX_BITS)
    count = header.count(1, "the number of entries", 0, MAX_TERMS)
    body, pairs, entries = _pairs(text, n_bits, count, 1, "entries")
    if (below := _mirrored(n_bits, pairs) & (pairs[:, 0] > pairs[:, 1])).any():
        cause = "this entry's mirror image is given too; give one triangle of the matrix"
        raise body.error(3 * int(below.argmax()), cause)
    return Problem(quadratic_form(n_bits, pairs, entries), n_bits, "minimize", name=text.name)


def read_maxcut(text: Text) -> Problem:
    header = _header(text, "NODES EDGES")
    n_bits = header.count(0, "the number of nodes", 1, MAX_BITS)
    count = header.count(1, "the number of edges", 0, MAX_TERMS)
    body, pairs, weights = _pairs(text, n_bits, count, 1, "edges")
    function = cut_weight(n_bits, *_each_edge_once(body, n_bits, pairs, weights))
    return Problem(function, n_bits, "maximize", name=text.name)


def read_ising(text: Text) -> Problem:
    header = _header(text, "ENERGY GROUND-STATE-BITS")
    energy, state = header.number(0, "the energy"), header.words[1]
    if not re.fullmatch("[01]+", state):
        raise header.unexpected("an energy and a ground state of 0s and 1s")
    if len(state) > MAX_BITS:
        raise header.error(f"the ground state is above the limit of {MAX_BITS:,} spins")
    count = _header(text, "EDGES").count(0, "the number of edges", 0, MAX_TERMS)
    body, pairs, couplings = _pairs(text, len(state), count, 0, "edges")
    spins = np.frombuffer(state.encode(), np.uint8) & 1
    function = spin_glass(len(state), pairs, couplings)
    # The energy can show that every row counts, as on a torus two spins wide.
    if not (energy and math.isclose(function(spins), energy, rel_tol=ENERGY_ROUNDING)):
        function = spin_glass(len(state), *_each_edge_once(body, len(state), pairs, couplings))
    reached = float(function(spins))
    # A first line that contradicts itself is a placeholder, and must not stop a run.
    target = reached if math.isclose(reached, energy, rel_tol=ENERGY_ROUNDING) else None
    return Problem(function, len(state), "minimize", target=target, name=text.name)
