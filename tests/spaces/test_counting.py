"""Bits count as integers do, and select as bools do."""

import copy
import json
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

from bism import Bits

FLAGS = np.array([1, 1, 0, 1, 1, 0], bool)
NAMES = {
    "np": np,
    "math": math,
    "Fraction": Fraction,
    "w": np.arange(1.0, 7),
    "small": np.full(6, 100, np.int8),
    "X": np.arange(36).reshape(6, 6),
    "A": np.arange(36).reshape(6, 6) % 3 > 0,
}

COUNTS = """
x[0] + x[1] + x[-2]; x[0] - x[2]; x[2] - x[0]; -x[0]; 1 - x[0]; x[0] * x[1] + x[3] * x[4]
x[np.int64(0)] + x[np.int64(1)]; x[0] / 2; 2 ** x[0]; (-1) ** x[0]; x[0] << 3; x[0] % 2; abs(x[0])
w[2] * x[0]; x[0] * w[2]; x[0] * w; w - x[0]; A[1] + x[0]; np.True_ + x[0]; np.add(x[0], x[1])
w[x[0]]; w[x[2]]; X[x[0], x[2]]; [5, 7][x[0]]; {0: 5, 1: 7}[x[0]]; "ab" * x[0]; math.exp(x[0])
Fraction(1, 3) * x[0]; f"{x[0]:d}"; max(x) + min(x[:2]); math.prod(x[:2]) + x[0]; np.exp(x[0])
sum(x); [a + b for a, b in zip(x, x[1:])]; [a + b for a, b in zip(x, reversed(x))]
x + x; x[:-1] + x[1:]; x[:-1] - x[1:]; -x; +x; 1 - x; 2 * x - 1; x * x + x; x ** 2 + x; x / 2
x @ x; x @ w; w @ x; x @ X @ x; x @ A; A @ x; x @ A @ x; x @ small; x.dot(x); x.dot(A); X.dot(x)
x @ [1, 2, 3, 4, 5, 6]; x @ list(x); x + A[1]; A[1] - x; x << 2; np.exp(x); np.sqrt(x + x)
np.dot(x, x); np.dot(A, x); np.vdot(x, x); np.inner(x, x); np.outer(x, x) + np.outer(x, x)
np.diff(x); np.diff(x, 2); np.diff(x, prepend=0); np.ediff1d(x); np.gradient(x); np.ptp(x)
np.convolve(x, x); np.convolve(x, A[1]); np.correlate(x, x, "full"); np.kron(x, x) + 1
np.einsum("i,i", x, x); np.einsum("i->", x); np.einsum("i,ij,j", x, A, x); np.tensordot(x, x, 1)
np.linalg.multi_dot([x, A, x]); np.linalg.matrix_power(x[:4].reshape(2, 2), 3); np.linalg.norm(x)
np.cumsum(x); x.cumsum(); x.sum(); np.sum(x); x.mean(); x.std(); np.var(x); x.prod(); np.median(x)
np.percentile(x, 30); np.add.reduce(x); np.add.accumulate(x); np.subtract.outer(x, x)
np.add.reduceat(x, [0, 3]); np.average(w, weights=x); np.bincount(x); np.polyval(x, 2)
x.max() + x.max(); np.max(x) + np.max(x); x.take(0) + x.take(1); x.argmax(); np.sum(w, where=x > 0)
np.roll(x, 1) + x; np.concatenate([x, x])[:-1] + np.concatenate([x, x])[1:]
np.r_[x, x] @ np.r_[x, x]
np.tile(x, 2) @ np.tile(x, 2); np.pad(x, 1) @ np.pad(x, 1); np.stack([x, x]) @ np.stack([x, x]).T
np.split(x, 2)[0] + np.split(x, 2)[1]; np.where(x, x, x) + np.where(x, x, x); np.where(x, w, -w)
x.reshape(2, 3) @ x.reshape(2, 3).T; x.reshape(2, 3)[0, 0] + x.reshape(2, 3)[1][0]
x.reshape(2, 3).sum(0); sum(x.reshape(2, 3)); x.copy() + x.ravel(); x[[0, 1]] + x[[3, 4]]
(x & x) + (x | x); (x[0] & x[1]) + (x[0] ^ x[2]); np.maximum(x, x) + np.maximum(x, x); np.sign(x)
np.apply_along_axis(lambda row: row[0] + row[1], 1, x.reshape(2, 3)); np.sort(x) + np.sort(x)
np.lib.stride_tricks.sliding_window_view(x, 2) @ x[:2]; np.flip(x) + np.flip(x); np.packbits(x)
np.convolve(a=x, v=x); np.diff(a=x); sum(x.flat); np.square(x) * 200; divmod(x, 2)
"""
MASKS = """
w[x]; w[~x]; X[:, x]; X[x][:, ~x]; X[np.ix_(x, x)]; w[x & ~np.roll(x, 1)]; w[x * x]; w[x == 0]
w[list(x)]; w[[x[i] for i in range(6)]]; w[np.array(list(x))]; w[np.r_[x[:3], x[:3]]]; w[x * A[1]]
w[np.concatenate([x[3:], x[:3]])]; w[x.copy()]; w[np.logical_not(x)]; w.compress(x); np.delete(w, x)
np.flatnonzero(x); np.where(x); np.extract(x, w); w.sum(where=x); np.ma.array(w, mask=~x).mean()
~x[0]; ~x[2]; not x[0]; ~(x[0] & x[2]); ~(x[0] == x[1]); ~(x[0] * x[2]); ~x.any(); x[0] & A[1]
x.tolist(); x[0].item(); str(x[0]); x.tobytes(); x.astype(int); np.unique(x); np.isin(x, [True])
np.array_equal(x, x); np.select([x, ~x], [w, -w]); np.count_nonzero(x); x[0] in x; x[0] == "a"
isinstance(x[0], np.bool_); np.isscalar(x[0]); np.array(x[0]); np.array([x[0], 2.5]); np.ndim(x[0])
"""
IN_PANDAS = """
df.loc[:, x]; df.loc[:, ~x]; df.iloc[:, x]; df[df.columns[x]]; df[x]; df.loc[x, x]; df.a[~x]
df.a.where(x, 0); df * x; df.a * x[0]; x * df.a; df @ x; x @ df; df.dot(x); df.assign(on=x)[x].on
df.a[pd.Series(x)]; df.a.groupby(x).sum(); df.a.iloc[int(x[0])]; pd.DataFrame([x, x])
"""


def expressions(text):
    return [part for line in text.strip().splitlines() for part in line.split("; ")]


def differing(text, plain, **names):
    def value(expression, x):
        try:
            return eval(expression, {**NAMES, **names, "x": x})
        except Exception as error:
            return error

    wrong = []
    for expression in expressions(text):
        got, wanted = value(expression, FLAGS.copy().view(Bits)), value(expression, plain)
        if isinstance(wanted, Exception) or not np.array_equal(got, wanted):
            wrong.append((expression, got, wanted))
    return wrong


def test_bits_count_as_integers_do():
    assert not differing(COUNTS, FLAGS.astype(np.int64))


def test_bits_select_as_bools_do():
    assert not differing(MASKS, FLAGS)


def test_bits_in_pandas():
    pd = pytest.importorskip("pandas")
    names = {"pd": pd, "df": pd.DataFrame(NAMES["X"], columns=list("abcdef"))}
    assert not differing(IN_PANDAS, FLAGS, **names)
    assert not differing("x + (df.a > 0); (df.a > 0) + x; x @ (df > 3)", FLAGS * 1, **names)


def test_bits_in_scipy_and_scikit_learn():
    sparse = pytest.importorskip("scipy.sparse")
    compose = pytest.importorskip("sklearn.compose")
    models = pytest.importorskip("sklearn.linear_model")
    names = {"S": sparse.csr_array(NAMES["X"]), "B": sparse.csr_array(NAMES["A"])}
    names |= {"Columns": compose.ColumnTransformer, "Ridge": models.Ridge}
    selections = (
        "S[:, x].toarray(); S[~x].toarray(); S @ x; x @ S @ x; (S * x[0]).toarray()\n"
        "Columns([('kept', 'passthrough', x)]).fit_transform(X)\n"
        "Ridge(fit_intercept=x[0]).fit(X[:, x], w, sample_weight=x).coef_"
    )
    assert not differing(selections, FLAGS, **names)
    assert not differing("x @ B; x @ B @ x", FLAGS * 1, **names)


def test_bits_pass_into_numba():
    numba = pytest.importorskip("numba")
    x = FLAGS.view(Bits)
    assert numba.njit(lambda x, bit: x[0] + x[1] + bit)(x, x[0]) == 3


def test_arithmetic_in_place_never_loses_a_count():
    x = FLAGS.copy().view(Bits)
    total = x.copy()
    total += x
    assert total.tolist() == [2, 2, 0, 2, 2, 0]
    alias = x
    x *= NAMES["A"][0]
    x ^= True
    x[0] -= 1
    assert alias is x
    assert x.tolist() == [False, False, True, True, False, True]
    with pytest.raises(ValueError, match="only 0 and 1"):
        x[2:] += x[2:]
    with pytest.raises(ValueError, match="only 0 and 1"):
        np.zeros_like(x)[0] = 5
    with pytest.raises(TypeError, match="astype"):
        np.add.at(x, [2], True)
    with pytest.raises(TypeError):
        np.add(x, x, out=x)


def test_copies_count_and_other_types_are_plain():
    x = FLAGS.view(Bits)
    for twin in (pickle.loads(pickle.dumps(x)), copy.deepcopy(x)):
        assert twin @ twin == 4
    assert pickle.loads(pickle.dumps(x[0])) is copy.deepcopy(x[0]) is x[0]
    assert json.dumps(x[:3].tolist()) == "[true, true, false]"
    assert {type(y) for y in (x.astype(int), x + x, x * 1.0, NAMES["X"].dot(x))} == {np.ndarray}
    np.testing.assert_array_equal(x, FLAGS)
