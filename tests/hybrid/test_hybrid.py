"""What the default method finds, and within how many evaluations."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from harness import Recorder, rugged, traps
from hypothesis import given
from hypothesis import strategies as st

import bism
import mohboa
from bism import problems


def curved(problem):
    """The same optimum, with values that no small polynomial fits."""

    def curve(values):
        return np.exp(8 * values / problem.target)

    function, target = (lambda strings: curve(problem(strings))), curve(problem.target)
    return bism.Problem(function, problem.n_bits, "maximize", target=target, vectorized=True)


def median_evaluations(solve, make, budget):
    results = [solve(make(seed), seed=seed, max_evaluations=budget) for seed in range(5)]
    return np.median([r.evaluations if r.stop_reason == "target" else np.inf for r in results])


@pytest.mark.parametrize(
    ("make", "budget"),
    [
        (lambda seed: problems.onemax(100, scramble=seed), 200),
        (lambda seed: problems.leading_ones(100, scramble=seed), 2500),
        (lambda seed: problems.trap(100, scramble=seed), 2500),
        (lambda seed: problems.hiff(128, scramble=seed), 5000),
        (lambda seed: problems.htrap1(81, scramble=seed), 3500),
        (lambda seed: problems.htrap2(81, scramble=seed), 3500),
        (lambda seed: problems.nk(60, 4, seed, scramble=seed), 5000),
        (lambda seed: curved(problems.trap(100, scramble=seed)), 6000),
        (lambda seed: curved(problems.nk(60, 4, seed, scramble=seed)), 25_000),
    ],
)
def test_reaches_the_optimum(make, budget):
    assert median_evaluations(bism.solve, make, budget) <= budget


@pytest.mark.parametrize(
    ("make", "n_bits"),
    [
        (mohboa.problems.onemax_zeromax, 100),
        (mohboa.problems.dec3_invdec3, 60),
        (mohboa.problems.trap5_invtrap5, 50),
    ],
)
def test_reaches_the_whole_front(make, n_bits):
    assert median_evaluations(mohboa.solve, lambda seed: make(n_bits, scramble=seed), 3000) <= 3000


@pytest.mark.parametrize("seed", range(1, 5))
def test_solves_a_hierarchy_beside_a_landscape(seed):
    hiff, nk = problems.hiff(64), problems.nk(64, 3, seed)
    result = bism.maximize(
        lambda x: hiff(x[:, :64]) + nk(x[:, 64:]),
        128,
        seed=seed,
        vectorized=True,
        target=hiff.target + nk.target,
        max_evaluations=80_000,
    )
    assert result.stop_reason == "target"


def test_rounding_does_not_split_points_of_the_front():
    scores = np.array([0.9, 0.8, 0.0, 1.0])

    def function(x):
        ones = x.reshape(-1, 3).sum(axis=1)
        return sum(scores[ones].tolist()), sum(scores[3 - ones].tolist())

    result = mohboa.maximize(function, 45, seed=1, max_evaluations=5000)
    assert result.front == pytest.approx(
        np.array([(15 - j / 10, 13.5 + j / 10) for j in range(16)])
    )


polynomials = st.dictionaries(
    st.frozensets(st.integers(0, 29), max_size=4).map(lambda bits: tuple(sorted(bits))),
    st.integers(-40, 40).filter(bool).map(lambda tenths: tenths / 10),
    max_size=25,
)


def value_of(terms, strings):
    return sum(
        (c * strings[..., list(bits)].all(-1) for bits, c in terms.items()), 0.0 * strings[..., 0]
    )


@given(polynomials, st.sampled_from([bism.maximize, bism.minimize]))
def test_terms_are_the_function_in_the_users_bits(terms, optimize):
    result = optimize(
        lambda x: value_of(terms, x), 30, seed=1, vectorized=True, max_evaluations=4000
    )
    assert result.terms == pytest.approx(terms)


def test_terms_of_several_objectives_keep_their_signs():
    terms = [{(): 2.0, (0, 3): -1.5, (5,): 1.0}, {(1, 2, 19): 4.0, (5,): 3.0}]
    result = mohboa.optimize(
        lambda x: [value_of(each, x) for each in terms],
        20,
        directions=("maximize", "minimize"),
        seed=1,
        max_evaluations=1500,
    )
    assert result.terms == terms


def test_float32_values_still_give_a_polynomial():
    problem = problems.nk(40, 3, seed=1)
    result = bism.maximize(lambda x: np.float32(problem(x)), 40, seed=1, max_evaluations=5000)
    strings = np.random.default_rng(0).random((50, 40)) < 0.5
    assert value_of(result.terms, strings) == pytest.approx(problem(strings), abs=0.01)


@pytest.mark.parametrize("function", [rugged, lambda x: np.exp(traps(x) / 8), problems.hiff(32)])
def test_no_terms_without_an_exact_polynomial(function):
    assert bism.maximize(function, 32, seed=1, vectorized=True, max_evaluations=6000).terms is None


@pytest.mark.parametrize("function", [traps, lambda x: np.exp(traps(x) / 8)])
def test_blocks_are_the_traps(function):
    result = bism.maximize(function, 48, seed=1, vectorized=True, max_evaluations=4000)
    assert sorted(result.blocks) == np.arange(48).reshape(-1, 4).tolist()


@pytest.mark.parametrize("limit", [lambda x: 12 - x.sum(), lambda x: -abs(12 - x.sum())])
def test_chooses_the_best_few_under_a_cheap_limit(limit):
    weights = np.random.default_rng(0).uniform(1, 100, 200)
    result = bism.maximize(
        lambda x: x @ weights, 200, constraints=limit, seed=1, max_evaluations=2000
    )
    assert result.fitness >= 0.99 * np.sort(weights)[-12:].sum()


def test_solves_a_knapsack_whose_constraint_is_costly():
    profits, weights = np.random.default_rng(0).integers(1, 100, (2, 16))
    strings = np.array(list(product([0, 1], repeat=16)))
    optimum = (strings @ profits)[strings @ weights <= 200].max()
    result = bism.maximize(
        lambda x: bism.Constrained(x @ profits, 200 - x @ weights), 16, seed=1, max_evaluations=400
    )
    assert result.fitness == optimum


def folded_knapsack(seed, penalty):
    profits, weights = np.random.default_rng(seed).integers(1, 100, (2, 60))
    best = np.zeros(601)
    for profit, weight in zip(profits, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + profit)

    def function(x):
        excess = x @ weights - 600
        return np.where(excess > 0, penalty(x @ profits, excess), x @ profits)

    return bism.Problem(function, 60, "maximize", target=0.98 * best[-1], vectorized=True)


@pytest.mark.parametrize(
    "penalty",
    [lambda _, excess: -excess, lambda profit, excess: profit - 100 * excess**2],
)
def test_comes_near_the_optimum_with_a_limit_folded_into_the_value(penalty):
    make = partial(folded_knapsack, penalty=penalty)
    assert median_evaluations(bism.solve, make, 2500) <= 2500


def test_spreads_along_a_front_that_no_polynomial_fits():
    covers = np.random.default_rng(0).random((200, 80)) < 0.05
    result = mohboa.maximize(
        lambda x: (np.count_nonzero(covers @ x), -x.sum()), 80, seed=1, max_evaluations=5000
    )
    covered, greedy = np.zeros(200, bool), []
    for _ in range(15):
        covered |= covers[:, covers[~covered].sum(axis=0).argmax()]
        greedy.append(covered.sum())
    found = [result.front[result.front[:, 1] >= -size, 0].max(initial=0) for size in range(1, 16)]
    assert sum(found) >= 0.95 * sum(greedy)


def test_finds_the_feasible_strings_behind_a_deceptive_constraint():
    options = {"constraints": lambda x: traps(x[:40]) - 40, "seed": 1, "max_evaluations": 150}
    result = bism.maximize(lambda x: x.sum(), 48, **options)
    assert (result.feasible, result.fitness) == (True, 48)


def test_sees_through_noise():
    noise = np.random.default_rng(0)
    result = bism.maximize(
        lambda x: x.sum() + noise.normal(0, 2), 100, noisy=True, seed=1, max_evaluations=5000
    )
    assert result.x.sum() >= 99


@pytest.mark.parametrize("batch_size", [1, 8, 100])
@pytest.mark.parametrize("function", [traps, rugged])
def test_keeps_batch_size_strings_out(batch_size, function):
    optimizer = bism.Hybrid(64, direction="maximize", seed=1, batch_size=batch_size)
    out, counts = [], []
    for _ in range(3000):
        out += list(optimizer.ask())
        counts.append(len(out))
        optimizer.tell(out[0], function(out.pop(0)))
    assert max(counts) == batch_size
    assert np.mean(counts) > 0.85 * batch_size


def test_ctrl_c_while_a_build_is_reported_does_not_steer(monkeypatch):
    def interrupt(*build):
        monkeypatch.undo()
        raise KeyboardInterrupt

    options = {"vectorized": True, "max_evaluations": 3000}
    resumed, whole = Recorder(rugged), Recorder(rugged)
    optimizer = bism.Hybrid(40, direction="maximize", seed=1)
    monkeypatch.setattr("bism._ext.hybrid.scheduler.report", interrupt)
    with pytest.raises(KeyboardInterrupt):
        optimizer.run(resumed, **options)
    assert optimizer.run(resumed, **options).model_builds
    bism.maximize(whole, 40, seed=1, **options)
    assert resumed.strings == whole.strings
