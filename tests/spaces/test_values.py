"""What a function returns is read for what it is."""

from collections import deque

import numpy as np
import pytest

import bism
import mohboa

pd = pytest.importorskip("pandas")
BITS = np.array([True, False]).view(bism.Bits)


@pytest.mark.parametrize(
    "missing",
    [
        np.ma.masked,
        np.ma.array([-5], mask=True),
        [np.ma.masked],
        pd.NA,
        (pd.NA,),
        pd.Series([pd.NA]),
        pd.array([None], "Int64"),
    ],
    ids=repr,
)
def test_a_missing_value_is_a_failure(missing):
    assert bism.minimize(lambda x: 1 + x.sum() if x[0] else missing, 3, seed=1).fitness == 2
    front = mohboa.minimize(lambda x: (x.sum(), 1) if x[0] else missing, 3, seed=1).front
    assert front.tolist() == [[1, 1]]
    assert bism.minimize(lambda x: x.sum(), 3, constraints=lambda x: 0 if x[0] else missing).x[0]


@pytest.mark.parametrize(
    "function",
    [
        lambda X: np.ma.array(X.sum(1), mask=~X[:, 0]),
        lambda X: pd.Series(X.sum(1), dtype="Int64").where(X[:, 0]),
        lambda X: [x.sum() if x[0] else pd.NA for x in X],
    ],
)
def test_missing_values_in_a_batch(function):
    assert bism.minimize(function, 3, vectorized=True, seed=1).fitness == 1


@pytest.mark.parametrize(
    "margins",
    [
        BITS[0],
        BITS,
        [1.0, BITS[1]],
        deque([1.0, False]),
        [[1.0], [False]],
        [np.ones(2), np.zeros(2, bool)],
        (2, np.array(False)),
        np.array([1.0, False], object),
        np.ma.array([True, False]),
        pd.Series({"a": np.False_, "b": 1.0}),
        pd.DataFrame({"a": [False], "b": [1.0]}),
        pd.array([True, None]),
    ],
    ids=lambda margins: type(margins).__name__,
)
def test_a_bool_among_margins_is_refused(margins):
    with pytest.raises(TypeError, match="not a bool"):
        bism.maximize(lambda x: 1, 3, constraints=lambda x: margins)
    with pytest.raises(TypeError, match="not a bool"):
        bism.maximize(lambda x: bism.Constrained(1, margins), 3)


def test_a_bit_is_a_value():
    assert bism.maximize(lambda x: BITS[0], 2).fitness == 1
    assert mohboa.maximize(lambda x: BITS, 2).front.tolist() == [[1, 0]]
