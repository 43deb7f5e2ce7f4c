"""The regression, the polynomial, its hunts and its annealer: alone, and then in whole runs."""

import pickle
from itertools import combinations, product

import numpy as np
import pytest

import bism
import mohboa
from bism import problems
from bism._ext.core.variables import Variables


def unordered(sizes, subsets=()):
    return Variables(sizes, [False] * len(sizes), list(subsets))


def sparse_function(seed, n_bits=40):
    """Random points, their values, and the weight of each product of spins."""
    random = np.random.default_rng(seed)
    sets = [tuple(sorted(random.choice(n_bits, 2, replace=False))) for _ in range(25)]
    sets += [(0,), (5,), (0, 1), (0, 2), (1, 2), (0, 1, 2)]
    weights = {bits: random.choice([-1, 1]) * random.uniform(1, 2) for bits in sets}
    points = random.integers(2, size=(1024, n_bits))
    spins = 2 * points - 1
    return points, sum(w * spins[:, bits].prod(axis=1) for bits, w in weights.items()), weights


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_finds_the_terms_and_agrees_with_least_squares(handles, seed):
    points, values, weights = sparse_function(seed)
    values = values + np.random.default_rng(seed).normal(0, 1, len(values))
    _, terms, predictions = handles.fitted(Variables.of_bits(40), points, values, True)
    found = {tuple(bit for bit, _ in term): size * values.std() for term, size in terms.items()}
    assert {bits for bits, size in found.items() if abs(size) > 0.2} == set(weights)
    columns = [(2 * points - 1)[:, bits].prod(axis=1) for bits in [*weights, ()]]
    solution = np.linalg.lstsq(np.transpose(columns), values)[0]
    assert [found[bits] for bits in weights] == pytest.approx(solution[:-1], abs=0.03)
    assert np.std(predictions - solution @ columns) < 0.2


@pytest.mark.parametrize(
    "curve",
    [lambda v: np.exp(v / 4), lambda v: 1e9 + v, lambda v: 1e250 * v, lambda v: np.tanh(v / 20)],
)
def test_the_fit_undoes_an_increasing_curve(handles, curve):
    points, values, _ = sparse_function(0)
    explained, _, predictions = handles.fitted(Variables.of_bits(40), points, curve(values))
    assert explained > 0.99
    assert np.corrcoef(predictions, values)[0, 1] > 0.999


def test_the_fit_does_not_magnify_a_ripple_between_equal_values(handles):
    random = np.random.default_rng(0)
    points = random.integers(2, size=(2048, 30))
    values = (points[:, :15] == points[:, 15:]).sum(axis=1)
    ripple = 0.02 * np.tanh(points @ random.normal(0, 0.3, 30))
    predictions = handles.fitted(Variables.of_bits(30), points, values + ripple)[2]
    assert np.corrcoef(predictions, values)[0, 1] > 0.999


@pytest.mark.parametrize("values", [np.random.default_rng(0).random(1024), np.ones(1024)])
def test_the_fit_claims_nothing_of_pure_noise_or_a_constant(handles, values):
    assert handles.fitted(Variables.of_bits(40), sparse_function(0)[0], values)[0] < 0.04


def test_the_fit_takes_many_values_and_rare_ones(handles):
    random = np.random.default_rng(0)
    points = np.c_[random.integers(4, size=(1536, 8)), random.random((1536, 8)) < 0.2]
    table = random.random((4, 4))
    values = table[points[:, 0], points[:, 1]] + points[:, 8] * (points[:, 9] + (points[:, 2] == 3))
    predictions = handles.fitted(unordered([4] * 8 + [2] * 8), points, values, True)[2]
    assert predictions == pytest.approx(values, abs=0.01)


def all_terms(sizes, base, order):
    return [
        list(zip(chosen, levels, strict=True))
        for count in range(1, order + 1)
        for chosen in combinations(range(len(sizes)), count)
        for levels in product(*[[v for v in range(sizes[i]) if v != base[i]] for i in chosen])
    ]


def pair_tables(seed, sizes):
    random = np.random.default_rng(seed)
    pairs = list(combinations(range(len(sizes)), 2))
    tables = {(i, j): random.normal(size=(sizes[i], sizes[j])) for i, j in pairs}
    return lambda x: sum(table[x[i], x[j]] for (i, j), table in tables.items())


def test_the_polynomial_misses_only_where_a_term_is_left_out(handles):
    sizes, base = [3, 2, 4, 3], [1, 0, 3, 2]
    terms, points = all_terms(sizes, base, 2), list(product(*map(range, sizes)))
    terms.remove([(0, 2), (2, 1)])
    missed = handles.polynomial_misses(unordered(sizes), pair_tables(0, sizes), base, terms, points)
    assert missed == [(point[0], point[2]) == (2, 1) for point in points]


@pytest.mark.parametrize("hidden", [{3, 40}, {0, 17, 63}, {5, 6, 7, 8}])
def test_a_hunt_finds_the_term_in_a_few_tests_for_each_variable(handles, hidden):
    sizes, base = [3] * 64, [0] * 64
    found, n_tests = handles.hunted(
        unordered(sizes),
        lambda x: sum(x) + all(x[i] == 2 for i in hidden),
        base,
        all_terms(sizes, base, 1),
        [(i, 2) for i in range(64)],
    )
    assert found == hidden
    assert n_tests <= 8 * len(hidden)


@pytest.mark.parametrize(
    ("sizes", "base", "subsets"),
    [
        ([3, 4, 2, 3, 4, 3], [1, 0, 1, 2, 3, 0], []),
        ([2] * 11, [1, 1, 1] + [0] * 8, [(0, 10, 3, 3)]),
        ([2] * 11, [1] * 8 + [0] * 3, [(0, 11, 8, 9)]),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_the_annealer_finds_the_best_allowed_point(handles, sizes, base, subsets, seed):
    function = pair_tables(seed, sizes)
    allowed = [
        point
        for point in product(*map(range, sizes))
        if all(least <= sum(point[start:stop]) <= most for start, stop, least, most in subsets)
    ]
    point, value = handles.annealed(
        unordered(sizes, subsets), function, base, all_terms(sizes, base, 2)
    )
    assert tuple(point) == max(allowed, key=function)
    assert value == pytest.approx(function(point))


def ripple(x):
    return 0.01 * np.sin(x @ np.random.default_rng(0).normal(0, 1000, np.shape(x)[-1]))


@pytest.mark.parametrize(
    "form",
    [
        lambda x, value: np.round(value / 3, 4),
        lambda x, value: np.exp(value / 7),
        lambda x, value: value + ripple(x),
    ],
)
def test_solves_a_spin_glass_that_is_no_exact_polynomial(form):
    glass, options = problems.ising(10, 1), {"seed": 1, "vectorized": True}
    least = bism.minimize(glass, 100, max_evaluations=10_000, **options).fitness
    result = bism.maximize(lambda x: form(x, -glass(x)), 100, max_evaluations=3500, **options)
    assert glass(result.x) == least
    assert result.fitness == pytest.approx(form(result.x, -least))
    assert result.terms is None


def test_returns_the_optimum_under_noise():
    trap, random = problems.trap(50, scramble=1), np.random.default_rng(1)
    result = bism.maximize(
        lambda x: trap(x) + random.normal(0, 0.3), 50, noisy=True, seed=1, max_evaluations=4000
    )
    assert trap(result.x) == trap.target


def test_an_exact_function_still_gets_its_terms_after_the_regression():
    nk = problems.nk(100, 4, 1)
    result = bism.maximize(lambda x: nk(x), 100, seed=1, vectorized=True, max_evaluations=9000)
    x = np.random.default_rng(0).integers(2, size=100)
    assert sum(w * x[list(bits)].prod() for bits, w in result.terms.items()) == pytest.approx(nk(x))
    assert result.terms_checked >= 24


def couplings(seed, n_bits):
    random = np.random.default_rng(seed)
    ends, weights = random.integers(n_bits, size=(2, 3 * n_bits)), random.normal(size=3 * n_bits)
    return lambda x: (x[..., ends[0]] ^ x[..., ends[1]]) @ weights


def fits_of(result):
    return sum(build.kind == "regression" for build in result.model_builds)


@pytest.mark.parametrize("limit", ["cheap", "costly", "subset"])
def test_a_ripple_costs_nothing_of_the_best_value_under_a_limit(limit):
    plain, sizes = couplings(1, 70), np.random.default_rng(1).uniform(1, 2, 70)

    def mask(x):
        return np.isin(range(70), x) if limit == "subset" else x.astype(bool)

    def margin(x):
        return 40 - x @ sizes

    def run(height, budget):
        def function(x):
            value = plain(mask(x)) + height * ripple(mask(x))
            return bism.Constrained(value, margin(x)) if limit == "costly" else value

        space = bism.Subset(range(70), 20) if limit == "subset" else 70
        rules = margin if limit == "cheap" else None
        return bism.maximize(function, space, constraints=rules, seed=1, max_evaluations=budget)

    rough = run(1, 5000)
    assert fits_of(rough)
    assert plain(mask(rough.x)) >= plain(mask(run(0, 15_000).x)) - 0.05


def test_fits_each_objective():
    first, second = couplings(1, 70), couplings(2, 70)

    def front(height):
        def function(x):
            return np.stack([first(x > 0), second(x > 0)], axis=-1) + height * ripple(x)[..., None]

        return mohboa.maximize(function, 70, seed=1, vectorized=True, max_evaluations=6000).front

    for weights in ([1, 0], [1, 1], [0, 1]):
        assert (front(1) @ weights).max() >= 0.99 * (front(0) @ weights).max()


def test_learns_from_known_points():
    nk, points = problems.nk(40, 2, 1), np.random.default_rng(0).integers(2, size=(1500, 40))
    result = bism.maximize(
        lambda x: nk(x) + ripple(x) / 10,
        40,
        known=(points, nk(points) + ripple(points) / 10),
        costly=False,
        seed=1,
        max_evaluations=60,
    )
    assert nk(result.x) == pytest.approx(nk.target)


def test_a_pickled_run_goes_on_the_same_way():
    nk = problems.nk(60, 2, 1)

    def function(x):
        return nk(x) + ripple(x)

    optimizer = bism.Hybrid(60, direction="maximize", seed=1)
    for budget in range(300, 3001, 300):
        resumed = optimizer.run(function, max_evaluations=budget, costly=False)
        optimizer = pickle.loads(pickle.dumps(optimizer))
    whole = bism.maximize(function, 60, seed=1, max_evaluations=3000, costly=False)
    assert fits_of(whole)
    assert resumed.to_frame().equals(whole.to_frame())


@pytest.mark.parametrize("seed", range(1, 9))
def test_a_term_that_came_to_nothing_joins_no_blocks(seed):
    trap = problems.trap(100, scramble=seed)
    result = bism.maximize(lambda x: trap(x), 100, seed=seed, vectorized=True, max_evaluations=4000)
    assert [len(block) for block in result.blocks] == [5] * 20
    assert result.fitness == trap.target
