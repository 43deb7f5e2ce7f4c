"""The layout of variables in packed strings, against plain versions."""

from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bism._ext.core.variables import Variables


@given(st.lists(st.integers(2, 9) | st.integers(2, 2**62), min_size=1, max_size=30))
def test_values_lie_side_by_side_in_binary(sizes):
    variables, random = Variables(sizes, [True] * len(sizes)), np.random.default_rng(0)
    indices = random.integers(0, sizes, (5, len(sizes)))
    offsets = np.cumsum([0, *[(size - 1).bit_length() for size in sizes]]).tolist()
    packed = variables.pack(indices)
    for row, string in zip(indices.tolist(), packed, strict=True):
        whole = sum(value << offset for value, offset in zip(row, offsets, strict=False))
        assert int.from_bytes(string.tobytes(), "little") == whole
    assert np.array_equal(variables.indices(packed), indices)


@given(st.lists(st.integers(2, 5), max_size=2), st.integers(0, 5), st.integers(0, 5))
def test_strings_and_indices_both_reach_exactly_the_points(sizes, a, b):
    least, most, n = min(a, b), max(a, b), len(sizes)
    variables = Variables(sizes + [2] * 5, [False] * (n + 5), [(n, n + 5, least, most)])
    every = product(*map(range, sizes + [2] * 5))
    points = {point for point in every if least <= sum(point[n:]) <= most}
    assert variables.n_points == len(points)
    numbered = np.array([variables.point(index) for index in range(len(points))])
    mapped = variables.points_of(np.arange(2**variables.n_bits, dtype=np.uint64)[:, None])
    for strings in (numbered, mapped):
        assert set(map(tuple, variables.indices(strings).tolist())) == points
    assert np.array_equal(variables.points_of(numbered), numbered)
