"""The guide, on each kind of variable, value and constraint."""

import pickle

import numpy as np
import pytest

import bism
import mohboa
from bism import problems

FINE = 10**9


def weights(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def knapsack():
    """Profits, weights, the capacity and the optimum."""
    profits, loads = np.random.default_rng(0).integers(1, 100, (2, 40))
    best = np.zeros(loads.sum() // 3 + 1)
    for profit, load in zip(profits, loads, strict=True):
        best[load:] = np.maximum(best[load:], best[:-load] + profit)
    return profits, loads, len(best) - 1, best[-1]


def test_it_finds_the_few_bits_that_matter_in_less_than_a_pass():
    w = weights(300) * (np.arange(300) % 30 == 0)
    result = bism.maximize(lambda x: x @ w, 300, max_evaluations=120, seed=1)
    assert result.fitness == pytest.approx(w[w > 0].sum())


def test_it_closes_in_along_fine_grids():
    centre = np.array([0.2, 0.9, 0.63])
    space = bism.Array(range(FINE), 3)
    result = bism.minimize(
        lambda x: np.sum((x / FINE - centre) ** 2), space, max_evaluations=60, seed=1
    )
    assert result.x / FINE == pytest.approx(centre, abs=0.01)


def test_it_takes_every_kind_of_variable_at_once():
    space = {
        "on": bool,
        "name": list("abcdefgh"),
        "huge": bism.Choice(range(1000)),
        "size": range(100),
        "items": bism.Subset(range(12), 3),
    }

    def function(p):
        return p["on"] + (p["name"] == "c") - abs(p["size"] - 70) / 30 + sum(p["items"]) / 10

    assert bism.maximize(function, space, max_evaluations=120, seed=1).fitness > 4.95


@pytest.mark.parametrize(
    ("form", "share"), [("cheap", 0.99), ("costly", 0.97), ("verdict", 0.85), ("failure", 0.85)]
)
def test_it_fills_a_knapsack_however_the_limit_is_given(form, share):
    profits, loads, capacity, optimum = knapsack()
    function = {
        "cheap": lambda x: x @ profits,
        "costly": lambda x: bism.Constrained(x @ profits, [capacity - x @ loads, 1]),
        "verdict": lambda x: bism.Constrained(x @ profits, -float(x @ loads > capacity)),
        "failure": lambda x: np.nan if x @ loads > capacity else x @ profits,
    }[form]
    rule = {"constraints": lambda x: capacity - x @ loads} if form == "cheap" else {}
    result = bism.maximize(function, 40, max_evaluations=160, seed=1, **rule)
    assert result.feasible
    assert result.fitness >= share * optimum


def test_it_finds_a_rare_pass():
    for seed in range(5):
        result = bism.maximize(
            lambda x: bism.Constrained(x.sum(), -float(x.sum() > 2)),
            100,
            max_evaluations=40,
            seed=seed,
        )
        assert result.feasible


def test_a_front_spans_its_range_on_a_small_budget():
    w = np.abs(weights(50))
    result = mohboa.maximize(lambda x: (np.sqrt(x @ w), -x.sum()), 50, max_evaluations=100, seed=1)
    sizes = np.sort(result.x.sum(axis=1))
    assert sizes[0] <= 2
    assert sizes[-1] >= 45
    assert np.diff(sizes).max() <= 8


def test_it_sees_through_noise():
    w, noise = weights(30), np.random.default_rng(1)
    result = bism.maximize(
        lambda x: x @ w + noise.normal(0, 0.5), 30, noisy=True, max_evaluations=200, seed=1
    )
    assert result.x @ w >= 0.93 * w[w > 0].sum()


def test_it_learns_from_known_values():
    w, known = weights(40), np.random.default_rng(1).random((700, 40)) < 0.5
    result = bism.maximize(
        lambda x: x @ w, 40, known=(known, known @ w), max_evaluations=10, seed=1
    )
    assert result.fitness >= 0.99 * w[w > 0].sum()


def test_points_that_are_out_together_differ_and_are_guided():
    w = weights(40)
    optimizer = bism.Hybrid(40, direction="maximize", costly=True, seed=1)
    for count in (8, 8, 8, 8, 8, 8, 50):
        strings = optimizer.ask(count)
        optimizer = pickle.loads(pickle.dumps(optimizer))
        assert len(np.unique(strings, axis=0)) == count
        optimizer.tell(strings, strings @ w)
    assert np.median(strings @ w) >= 0.8 * w[w > 0].sum()


@pytest.mark.parametrize("extreme", [np.inf, 1e308, 1e-320])
@pytest.mark.parametrize("seed", range(1, 6))
def test_extreme_values_do_not_blind_it(seed, extreme):
    w = weights(20)
    result = bism.maximize(
        lambda x: -extreme if x[:3].all() else x @ w + 10, 20, max_evaluations=150, seed=seed
    )
    assert result.fitness >= 10 + 0.95 * w[w > 0].sum()


def test_it_hands_over_and_its_models_stay_small():
    problem = problems.trap(100, scramble=1)
    with bism.measure() as builds:
        result = bism.maximize(problem, 100, target=100, costly=True, max_evaluations=2600, seed=1)
    assert result.fitness == 100
    assert max(build.peak_bytes for build in builds if build.kind == "gaussian") < 3e6


def test_a_subset_takes_what_helps_and_few_items_that_cost_less_than_the_roughness():
    def function(items):
        roughness = np.sin(1e3 * weights(60)[items].sum())
        return sum(item < 20 for item in items) + 0.1 * roughness - 0.03 * len(items)

    items = bism.maximize(
        function, bism.Subset(range(60), range(1, 61)), max_evaluations=150, seed=1
    ).x
    assert items[:20] == list(range(20))
    assert len(items) <= 30
