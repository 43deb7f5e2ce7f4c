"""Importance and interactions, against a plain analysis of variance over the whole space."""

import itertools

import numpy as np
import pytest

import bism
import mohboa
from bism.engine.explain.features import Layout
from bism.engine.explain.gaussian import Gaussian

QUICK = {"seed": 1, "noisy": False, "costly": False}
SPACE = {"a": [False, True], "b": ["x", "y", "z"], "c": range(6), "d": range(4), "e": [0, 1]}


def mixed(p):
    return 3 * p["a"] * (p["b"] == "y") + (p["c"] - 2) ** 2 / 3 + p["a"] * p["c"] * p["d"] / 5


def plain_shares(function, space):
    """The variance that averaging one variable out removes, and the part that needs two."""
    points = [dict(zip(space, row, strict=True)) for row in itertools.product(*space.values())]
    table = np.reshape([function(p) for p in points], [len(values) for values in space.values()])

    def share(*names):
        rest = table
        for name in names:
            rest = rest - rest.mean(axis=list(space).index(name), keepdims=True)
        return (rest**2).mean() / table.var()

    pairs = {pair: share(*pair) for pair in itertools.combinations(space, 2)}
    return {name: share(name) for name in space}, {
        pair: it for pair, it in pairs.items() if it > 1e-9
    }


@pytest.mark.parametrize("method", ["hybrid", "bism", "hboa"])
def test_the_shares_are_those_of_the_whole_space(method):
    result = bism.maximize(mixed, SPACE, method=method, max_evaluations=200, **QUICK)
    variables, pairs = plain_shares(mixed, SPACE)
    assert result.explained > 0.95
    assert result.importance == pytest.approx(variables, abs=0.01)
    assert {pair: result.interactions[pair] for pair in pairs} == pytest.approx(pairs, abs=0.01)
    assert list(result.importance.values()) == sorted(result.importance.values(), reverse=True)


def test_the_gaussian_process_gives_the_same_shares():
    indices = np.array(list(itertools.product(*(range(len(it)) for it in SPACE.values()))))
    values = np.array(
        [mixed({k: SPACE[k][i] for k, i in zip(SPACE, row, strict=True)}) for row in indices]
    )
    layout = Layout([2, 3, 6, 4, 2], [False, False, True, True, False], [])
    rows = np.random.default_rng(0).permutation(len(values))[:150]
    shares = Gaussian(layout, np.arange(5), indices, rows, values).shares()
    variables, pairs = plain_shares(mixed, SPACE)
    assert shares.variables == pytest.approx(list(variables.values()), abs=0.05)
    assert shares.pairs[0, 1] == pytest.approx(pairs["a", "b"], abs=0.02)


def test_the_terms_of_the_search_give_exact_shares():
    def function(x):
        return 4.0 * x[0] * x[1] * x[2] + 2 * x[3] - x[0]

    result = bism.maximize(function, 30, max_evaluations=3000, **QUICK)
    variables, pairs = plain_shares(function, dict.fromkeys(range(4), (0, 1)))
    assert (result.explained, result.terms_checked > 10) == (1, True)
    assert result.importance == pytest.approx(dict.fromkeys(range(30), 0) | variables)
    assert result.interactions == pytest.approx(pairs)


@pytest.mark.parametrize("seed", [1, 2])
def test_five_of_a_hundred_and_their_pair_are_named(seed):
    noise = np.random.default_rng(seed)

    def function(x):
        return 3 * x[7] - 2 * x[20] + 2.5 * x[41] + 4 * x[63] * x[90] + noise.normal(0, 0.1)

    result = bism.maximize(function, 100, max_evaluations=300, seed=seed)
    assert set(list(result.importance)[:5]) == {7, 20, 41, 63, 90}
    assert next(iter(result.interactions)) == (63, 90)


@pytest.mark.parametrize(("n_bits", "budget"), [(5, 30), (30, 100), (100, 3000)])
def test_pure_noise_explains_nothing(n_bits, budget):
    noise = np.random.default_rng(0)
    result = bism.maximize(lambda x: noise.normal(), n_bits, max_evaluations=budget, **QUICK)
    assert (result.importance, result.interactions) == (None, None)
    assert result.explained < 0.2


def test_one_climb_does_not_pass_for_knowledge():
    random = np.random.default_rng(0)
    optimizer = bism.Hybrid(2000, direction="maximize")
    optimizer.tell(np.tri(200, 2000, dtype=bool), random.exponential(size=200).cumsum())
    assert optimizer.result.importance is None


@pytest.mark.parametrize("value", [1.0, np.inf])
def test_a_constant_has_nothing_to_explain(value):
    result = bism.maximize(lambda x: value, 20, max_evaluations=50, **QUICK)
    assert (result.explained, result.importance) == (None, None)


def test_each_objective_has_its_own_and_items_have_names():
    space = {"sites": bism.Subset(list("abcdefgh"), 3), "n": range(10**12)}
    result = mohboa.maximize(
        lambda p: (1e300 * ("c" in p["sites"]), p["n"]),
        space,
        method="mohboa",
        max_evaluations=300,
        **QUICK,
    )
    assert [next(iter(shares)) for shares in result.importance] == ["sites[c]", "n"]
    assert result.interactions == [{}, {}]
    assert min(result.explained) > 0.99
