"""Whole runs under constraints."""

import itertools
import pickle

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import bism
import mohboa

COSTS = np.random.default_rng(0).integers(1, 100, (8, 8))
LEAST_COST = COSTS[linear_sum_assignment(COSTS)].sum()
BOTH = pytest.mark.parametrize("costly", [False, True])


def one_each(x):
    return -abs(np.r_[x.reshape(8, 8).sum(0), x.reshape(8, 8).sum(1)] - 1)


def reaches(target, function, space, budget, direction="minimize", **settings):
    run = getattr(bism, direction)
    result = run(function, space, target=target, max_evaluations=budget, seed=1, **settings)
    assert result.stop_reason == "target"
    return result


@BOTH
def test_an_assignment_by_equalities_is_solved_with_few_rejections(costly):
    result = reaches(LEAST_COST, COSTS.ravel().dot, 64, 300, constraints=one_each, costly=costly)
    assert result.rejected < result.evaluations


@BOTH
def test_an_assignment_as_a_permutation_is_solved(costly):
    reaches(
        LEAST_COST,
        lambda x: COSTS[np.arange(8), x].sum(),
        bism.Array(range(8), 8),
        300,
        constraints=lambda x: len(set(x)) - 8,
        costly=costly,
    )


def test_a_tour_around_a_circle_is_found():
    places = np.exp(2j * np.pi * np.random.default_rng(0).permutation(20) / 20)
    reaches(
        40 * np.sin(np.pi / 20) + 1e-9,
        lambda x: abs(places[x] - places[np.roll(x, 1)]).sum(),
        bism.Array(range(20), 20),
        5000,
        constraints=lambda x: len(set(x)) - 20,
    )


def test_a_one_hot_colouring_is_found():
    random = np.random.default_rng(0)
    hidden = random.integers(3, size=30)
    a, b = np.nonzero(np.triu((hidden[:, None] != hidden) & (random.random((30, 30)) < 0.25)))
    reaches(
        0,
        lambda x: (x.reshape(30, 3)[a] * x.reshape(30, 3)[b]).sum(),
        90,
        5000,
        constraints=lambda x: -abs(x.reshape(30, 3).sum(1) - 1),
    )


@BOTH
@pytest.mark.parametrize("fails", [lambda x: x.sum() > 5, lambda x: x.sum() < 55])
def test_a_pass_or_fail_does_not_strand_the_search(fails, costly):
    for seed in range(3):
        settings = {"max_evaluations": 100, "seed": seed, "costly": costly}
        assert bism.maximize(sum, 60, constraints=lambda x: -float(fails(x)), **settings).feasible
        assert bism.maximize(
            lambda x: bism.Constrained(0, -float(fails(x))), 60, **settings
        ).feasible


def most_profit(profits, weights, capacity):
    best = np.zeros(capacity + 1)
    for profit, weight in zip(profits, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + profit)
    return best[-1]


@pytest.mark.parametrize("profit_of", [lambda w: w + 100, lambda w: w, lambda w: 3 * -(-w // 3)])
def test_a_hard_knapsack_is_solved(profit_of):
    weights = np.random.default_rng(1).integers(1, 1001, 100)
    profits, room = profit_of(weights), int(weights.sum() // 3)
    best = most_profit(profits, weights, room)
    reaches(best, profits.dot, 100, 3000, "maximize", constraints=lambda x: room - weights @ x)
    reaches(
        best, lambda x: bism.Constrained(profits @ x, room - weights @ x), 100, 3000, "maximize"
    )


def test_the_whole_front_of_two_knapsacks_is_found():
    profits, weights = np.random.default_rng(2).integers(10, 101, (2, 16, 2))
    strings, room = np.array(list(itertools.product((0, 1), repeat=16))), weights.sum(0) // 2
    values = strings[(strings @ weights <= room).all(1)] @ profits
    values = values[np.lexsort(-values.T[::-1])]
    exact = values[values[:, 1] > np.r_[0, np.maximum.accumulate(values[:-1, 1])]]
    result = mohboa.maximize(
        lambda x: bism.Constrained(x @ profits, room - x @ weights),
        16,
        max_evaluations=400,
        costly=False,
        seed=1,
    )
    assert set(map(tuple, result.front)) == set(map(tuple, exact))


def test_a_loose_constraint_does_not_hold_the_models_up():
    trap = bism.problems.trap(50, scramble=1)
    reaches(50, lambda x: trap(x), 50, 3000, "maximize", constraints=lambda x: 35 - x.sum())


def grouped(x):
    """Bits 0 to 11 are three one-hot groups, and the rest are free."""
    return -abs(x[:12].reshape(3, 4).sum(1) - 1)


def wavy(x):
    return np.sin(x @ np.arange(len(x)) ** 1.5) + x[12:].sum()


@BOTH
def test_a_run_with_one_hot_groups_goes_on_alike_from_a_pickle(costly):
    def ask_and_tell(optimizer, rounds):
        asked = []
        for _ in range(rounds):
            asked.extend(points := optimizer.ask(3))
            optimizer.tell(points, [wavy(x) for x in points])
        return np.array(asked)

    optimizer = bism.Hybrid(30, direction="maximize", constraints=grouped, costly=costly, seed=1)
    ask_and_tell(optimizer, 10)
    twin = pickle.loads(pickle.dumps(optimizer))
    assert np.array_equal(ask_and_tell(optimizer, 20), ask_and_tell(twin, 20))
    assert optimizer.result.rejected < 20


def test_a_feasible_point_outside_the_groups_is_searched_from():
    def constraints(x):
        return np.zeros(3) if x[:12].all() and x[12:24].sum() == 12 else grouped(x)

    optimizer = bism.Hybrid(30, direction="maximize", constraints=constraints, costly=False, seed=1)
    optimizer.run(sum, max_evaluations=50)
    optimizer.tell(np.arange(30) < 24, 24)
    assert optimizer.run(sum, max_evaluations=500).fitness == 30
