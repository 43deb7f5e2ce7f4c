import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.populations import chunks

import bism

FORMS = {
    "bool": lambda strings: strings,
    "int8": lambda strings: strings.astype(np.int8),
    "int64": lambda strings: strings.astype(np.int64),
    "float32": lambda strings: strings.astype(np.float32),
    "float16": lambda strings: strings.astype(np.float16),
    "long double": lambda strings: strings.astype(np.longdouble),
    "negative zeros": lambda strings: np.where(strings, 1, -0.0),
    "reversed": lambda strings: strings[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda strings: strings.astype(">i4"),
    "column-major": np.asfortranarray,
    "strided": lambda strings: strings.repeat(2, axis=1)[:, ::2],
    "lists": lambda strings: strings.tolist(),
    "data frame": pd.DataFrame,
    "population": bism.Population,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_table_of_0_and_1_is_packed(form):
    strings = chunks(1100, 131, size=1)
    population = bism.Population(form(strings))
    assert (len(population), population.n_bits, population.shape) == (1100, 131, (1100, 131))
    assert np.array_equal(np.asarray(population), strings)


@given(st.integers(1, 70), st.integers(1, 200))
def test_packed_rows_and_pickles_give_it_back(n_strings, n_bits):
    population = bism.Population(chunks(n_strings, n_bits, size=1))
    rebuilt = bism.Population.from_packed(population.packed, n_bits)
    assert rebuilt == pickle.loads(pickle.dumps(population)) == copy.copy(population) == population
    assert hash(rebuilt) == hash(population)
    assert population != bism.Population(~np.asarray(population))


def test_indexing_gives_strings():
    strings = chunks(9, 70, size=1)
    population = bism.Population(strings)
    for key in 3, -1, slice(1, None, 3), slice(0), [4, 4, 0], strings[:, 0], (slice(None), 66):
        assert np.array_equal(population[key], strings[key])
    assert population[2, 69] == strings[2, 69]
    assert np.array_equal(population[[1, 2], [3, 4]], strings[[1, 2], [3, 4]])
    assert np.array_equal(list(population), strings)


def test_it_cannot_be_changed():
    strings, packed = np.zeros((2, 3), bool), np.zeros((2, 1), np.uint64)
    populations = bism.Population(strings), bism.Population.from_packed(packed, 3)
    strings[:] = packed[:] = 1
    for population in populations:
        population[0][:] = np.asarray(population)[:] = True
        with pytest.raises(ValueError, match="WRITEABLE"):
            population.packed.flags.writeable = True
        with pytest.raises(AttributeError):
            population.n_bits = 64
        assert not np.any(population)


@pytest.mark.parametrize(
    ("strings", "cause"),
    [
        ([[0, 2]], "only 0 and 1, but holds 2"),
        ([[0, 0.5]], "holds 0.5"),
        ([[0, np.nan]], "holds nan"),
        (np.array([[0, -1]], np.int8), "holds -1"),
        (np.eye(600) * np.r_[np.ones(599), 256], "holds 256"),
        ([0, 1], "shape"),
        ([[0, 1], [1]], "one length"),
        (["01", "10"], "numbers 0 and 1"),
        (np.zeros((0, 3)), "1 to 100,000,000 strings"),
        (np.broadcast_to(0, (10**8 + 1, 1000)), "1 to 100,000,000 strings"),
        (np.broadcast_to(0, (10**6, 10**6 + 1)), "limit of 1,000,000"),
    ],
)
def test_bad_strings_are_refused(strings, cause):
    with pytest.raises((TypeError, ValueError), match=f"strings .*{cause}"):
        bism.Population(strings)


@pytest.mark.parametrize(
    ("packed", "cause"),
    [
        (np.zeros((1, 1), np.int64), "uint64"),
        (np.zeros((1, 2), np.uint64), "shape"),
        (np.zeros(1, np.uint64), "shape"),
        (np.zeros((0, 1), np.uint64), "1 to"),
        (np.array([[8]], np.uint64), "past bit 2"),
    ],
)
def test_bad_packed_rows_are_refused(packed, cause):
    with pytest.raises((TypeError, ValueError), match=f"packed .*{cause}"):
        bism.Population.from_packed(packed, 3)
