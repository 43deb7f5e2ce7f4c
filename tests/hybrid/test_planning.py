"""The models behind the search under constraints, each against a plain reference."""

import itertools

import numpy as np
import pytest
from compiled import rule_handles
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, milp

from bism._ext.core.random import Random
from bism._ext.core.variables import Variables

SEEDS = st.integers(0, 2**32)


def random_program(random, count):
    n_limits = random.integers(1, 5)
    effects = random.integers(-20, 21, (count, n_limits + 1)) * random.choice([1, 0.37])
    effects *= random.random(effects.shape) < 0.8
    origin = np.r_[random.integers(-10, 20, n_limits), 5]
    return origin, random.choice([np.inf, np.inf, 15, 0], n_limits), effects


@settings(max_examples=150, deadline=None, derandomize=True)
@given(SEEDS)
def test_the_relaxation_and_the_search_find_their_optima(seed):
    random = np.random.default_rng(seed)
    origin, spans, effects = random_program(random, 10)
    shares, best, exact = rule_handles.searched(origin, spans, effects, 1024, Random(random))
    limits = LinearConstraint(effects[:, :-1].T, -origin[:-1], spans - origin[:-1])
    relaxed = milp(-effects[:, -1], constraints=limits, bounds=(0, 1))
    if relaxed.success:
        assert shares @ effects[:, -1] == pytest.approx(-relaxed.fun, abs=1e-6)
    outputs = origin + np.array(list(itertools.product((0, 1), repeat=10))) @ effects
    feasible = ((outputs[:, :-1] > -1e-9) & (outputs[:, :-1] < spans + 1e-9)).all(axis=1)
    assert exact
    assert (best is not None) == feasible.any()
    if feasible.any():
        assert (origin + best @ effects)[-1] == pytest.approx(outputs[feasible, -1].max())


def test_a_narrow_search_does_not_claim_to_be_exact():
    random = np.random.default_rng(0)
    weights = random.integers(1, 1000, 60)
    effects = np.column_stack([-weights, weights + 100.0])
    _, best, exact = rule_handles.searched(
        [weights.sum() // 2, 0], [np.inf], effects, 4, Random(random)
    )
    assert best @ weights <= weights.sum() // 2
    assert not exact


def test_the_plane_learns_a_linear_cost_from_permutations_alone():
    random = np.random.default_rng(0)
    costs, variables = random.random((6, 6)), Variables([6] * 6, [False] * 6)
    points = np.array([random.permutation(6) for _ in range(100)])
    values = costs[np.arange(6), points].sum(axis=1)
    assert rule_handles.plane_values(variables, points[:50], values[:50], points) == pytest.approx(
        values
    )
    assert rule_handles.plane_values(variables, points[:50], values[:50] ** 2, points) is None


@settings(max_examples=30, deadline=None, derandomize=True)
@given(SEEDS, st.sampled_from([0.0, 1.0]))
def test_the_filter_is_the_diagonal_of_a_kalman_filter(seed, noise):
    random = np.random.default_rng(seed)
    rows, changes = random.integers(-1, 2, (20, 6)), random.normal(size=20)
    means, doubts = np.zeros(6), np.full(6, 2.0)
    for row, change in zip(rows, changes, strict=True):
        gain = doubts * row / ((doubts @ row**2 + noise) or 1)
        means += gain * (change - row @ means)
        doubts += 0.1 * row**2 - gain * row * doubts
    moves = [[i if sign > 0 else ~i for i, sign in enumerate(row) if sign] for row in rows]
    assert rule_handles.filtered(6, 2.0, 0.1, noise, moves, changes) == pytest.approx(
        np.c_[means, doubts]
    )
