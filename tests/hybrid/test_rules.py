"""The rules alone: what they learn of cheap constraints, and how they keep to it."""

import itertools
import pickle

import numpy as np
import pytest
from compiled import rule_handles

from bism._ext.core.random import Random
from bism._ext.core.variables import Variables
from bism._ext.hybrid.constraints.rules import Rules

WEIGHTS = np.array([3, 7, 2, 9, 4, 6, 8, 5, 1])
BITS, VALUES = [2] * 9, [5] * 5
A, B = np.array([(0, 1), (1, 2), (2, 3), (3, 4), (0, 4), (1, 3)]).T


def gaps(x):
    n = round(len(x) ** 0.5)
    return np.r_[x.reshape(n, n).sum(0), x.reshape(n, n).sum(1)] - 1


FORMS = {
    "a limit": (BITS, lambda x: 20 - x @ WEIGHTS),
    "a limit in float32": (BITS, lambda x: np.float32(2.05) - np.float32(x @ WEIGHTS / 10)),
    "a limit cut off at 0": (BITS, lambda x: min(0, 20 - x @ WEIGHTS)),
    "a range": (BITS, lambda x: 3 - abs(20 - x @ WEIGHTS)),
    "a weighted equality": (BITS, lambda x: -abs(20 - x @ WEIGHTS)),
    "a balance": (BITS, lambda x: -abs(x[:4] @ WEIGHTS[:4] - x[4:] @ WEIGHTS[4:])),
    "equalities by abs": (BITS, lambda x: -abs(gaps(x))),
    "equalities by squares": (BITS, lambda x: -(gaps(x) ** 2)),
    "equalities by both signs": (BITS, lambda x: np.r_[gaps(x), -gaps(x)]),
    "equalities that pass or fail": (BITS, lambda x: np.where(gaps(x), -1, 0)),
    "equalities in one total": (BITS, lambda x: -abs(gaps(x)).sum()),
    "a size that passes or fails": (BITS, lambda x: -float(x.sum() > 3)),
    "a size that fails by -inf": (BITS, lambda x: -np.inf if x.sum() > 3 else 0),
    "not both": (BITS, lambda x: -x[A] * x[B]),
    "not both, counted": (BITS, lambda x: -x[A] @ x[B]),
    "one or the other, counted": (BITS, lambda x: -(1 - x[A]) @ (1 - x[B])),
    "one needs another": (BITS, lambda x: -x[A] * (1 - x[B + 4])),
    "values that differ": (VALUES, lambda x: -1.0 * (x[A] == x[B])),
    "values that differ, counted": (VALUES, lambda x: -np.sum(x[A] == x[B])),
    "a permutation": (VALUES, lambda x: len(set(x)) - 5),
    "a permutation that passes or fails": (VALUES, lambda x: -float(len(set(x)) < 5)),
    "a sum of values": (VALUES, lambda x: -abs(x.sum() - 7)),
    "an order": (VALUES, lambda x: np.diff(x)),
    "a sum of wide values": ([70, 90], lambda x: 100 - x @ [1, 2]),
}


def rules_for(sizes, subsets=(), seed=1):
    variables = Variables(sizes, [True] * len(sizes), subsets)
    return Rules(variables, Random(np.random.default_rng(seed)))


def truth(constraints, points):
    return [bool(np.min(constraints(x)) >= 0) for x in points]


@pytest.mark.parametrize("name", FORMS)
def test_a_usual_form_is_learned_exactly(name):
    sizes, constraints = FORMS[name]
    points = np.array(list(itertools.product(*map(range, sizes))))
    rules = rules_for(sizes)
    rule_handles.teach(rules, constraints, np.random.default_rng(0).permutation(points)[:200])
    assert rule_handles.allowed(rules, points) == truth(constraints, points)
    assert rule_handles.allowed(pickle.loads(pickle.dumps(rules)), points) == rule_handles.allowed(
        rules, points
    )
    assert all(truth(constraints, [rule_handles.drawn(rules) for _ in range(10)]))


@pytest.mark.parametrize("sizes", [(4, 4), (3, 4), (4, 6), (1, 8)])
def test_a_limit_is_learned_inside_a_subset(sizes):
    points = np.array(list(itertools.product((0, 1), repeat=9)))
    points = points[(sizes[0] <= points.sum(1)) & (points.sum(1) <= sizes[1])]
    rules, constraints = rules_for(BITS, [(0, 9, *sizes)]), FORMS["a limit"][1]
    rule_handles.teach(rules, constraints, points[::-1][:20])
    assert rule_handles.allowed(rules, points) == truth(constraints, points)
    assert rule_handles.allowed(rules, [[0] * 9, [1] * 9]) == [False, False]


def test_a_mend_keeps_the_intended_change_and_stays_near():
    rules, base, distances = rules_for([2] * 100), np.eye(10, dtype=int).ravel(), []
    rule_handles.teach(rules, lambda x: -abs(gaps(x)), [[0] * 100])
    for bit in range(100):
        point = rule_handles.mended(rules, base ^ (np.arange(100) == bit), base)
        assert point[bit] != base[bit]
        assert not gaps(point).any()
        distances.append((point != base).sum())
    assert np.median(distances) <= 6


def test_a_mend_says_when_the_change_cannot_be_kept():
    rules = rules_for(BITS)
    rule_handles.teach(rules, lambda x: 8 - x @ WEIGHTS, [[1] * 9])
    assert rule_handles.mended(rules, WEIGHTS == 9, [0] * 9) is None


def test_a_rule_that_a_later_point_refutes_is_dropped():
    exception = np.r_[np.ones(25, int), np.zeros(5, int)]

    def constraints(x):
        return 1 if (x == exception).all() else 10 - x.sum()

    rules = rules_for([2] * 30)
    rule_handles.teach(rules, constraints, [[1] * 30])
    assert rule_handles.allowed(rules, [exception]) == [False]
    rule_handles.teach(rules, constraints, [exception])
    assert rule_handles.allowed(rules, [exception]) == [True]


def test_probes_are_few_whatever_the_constraint():
    points = np.random.default_rng(0).integers(2, size=(600, 400))
    assert rule_handles.teach(rules_for([2] * 400), lambda x: 1, points) == 0
    assert rule_handles.teach(rules_for([2] * 400), lambda x: 10 - x.sum(), points) < 500
    shapeless = rule_handles.teach(
        rules_for([2] * 400), lambda x: np.sin(x @ np.arange(400)), points
    )
    assert shapeless < 10 * 400
    assert rule_handles.teach(rules_for([2] * 5000), lambda x: 10 - x.sum(), [[1] * 5000]) < 1100
