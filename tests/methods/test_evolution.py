"""What BISM, HBOA and MOHBOA share, tested on each."""

import copy
from functools import partial

import numpy as np
import pytest

import bism
import mohboa
from bism.engine.generational import Scored
from bism.seeds import random_from

VARIANTS = {
    "bism": bism.BISM,
    "bism-paper": bism.BISM.paper,
    "hboa": bism.HBOA,
    "hboa-paper": bism.HBOA.paper,
    "mohboa": mohboa.MOHBOA,
    "mohboa-paper": partial(mohboa.MOHBOA.paper, n_clusters=5),
}


@pytest.fixture(params=VARIANTS)
def variant(request):
    return request.param


def make(variant, n_bits, **settings):
    return VARIANTS[variant](n_bits, direction="maximize", seed=1, vectorized=True, **settings)


def outputs(variant, values):
    """The values as they are, or as two equal objectives."""
    return np.column_stack([values, values]) if "mohboa" in variant else values


def run(variant, optimizer, function, **limits):
    """The result, and its best value."""
    result = optimizer.run(lambda strings: outputs(variant, function(strings)), **limits)
    return result, result.front[0, 0] if "mohboa" in variant else result.fitness


def ones(strings):
    return strings.sum(axis=1)


def sizes_over(variant, optimizer, function, generations):
    sizes = []
    for _ in range(generations):
        strings = optimizer.ask()
        optimizer.tell(strings, outputs(variant, function(strings)))
        sizes.append(len(optimizer.population))
    return sizes


@pytest.mark.parametrize("size", [2, 3, 7])
@pytest.mark.parametrize("n_bits", [1, 2, 65])
def test_tiny_and_odd_populations_keep_their_size(variant, size, n_bits):
    optimizer = make(variant, n_bits, population_size=size, noisy=True)
    run(variant, optimizer, ones, max_evaluations=20 * size)
    assert optimizer.population.shape == (size, n_bits)


def test_population_is_empty_at_first_and_then_a_copy(variant):
    optimizer = make(variant, 70, population_size=20, dtype=np.int8)
    assert optimizer.population.shape == (0, 70)
    first = optimizer.ask()
    optimizer.tell(first, outputs(variant, ones(first)))
    optimizer.ask()
    optimizer.population[:] = 0
    assert optimizer.population.dtype == np.int8
    assert np.array_equal(optimizer.population, first)


def test_a_fixed_population_stops_once_it_has_converged(variant):
    optimizer = make(variant, 40, population_size=10)
    result, _ = run(variant, optimizer, ones, max_evaluations=10**6)
    assert result.stop_reason == "stalled"
    assert result.evaluations < 10_000


def test_a_stalled_population_doubles_up_to_its_cap_and_then_starts_over(variant, monkeypatch):
    optimizer = make(variant, 25)
    monkeypatch.setattr(type(optimizer._breeder(random_from(0), 1)), "largest_size", 200)
    sizes = sizes_over(variant, optimizer, lambda strings: np.zeros(len(strings)), 200)
    first = sizes[1]
    assert sorted(set(sizes[1:])) == sorted({min(200, first << i) for i in range(4)})
    assert sizes == sorted(sizes)


def test_search_goes_on_from_an_initial_string(variant):
    optimizer = make(variant, 300, initial=[np.arange(300) >= 40], population_size=200)
    _, best = run(variant, optimizer, ones, max_evaluations=3000)
    assert best > 260


def test_the_best_of_too_many_initial_strings_found_the_population(variant):
    optimizer = make(variant, 30, initial=np.tri(30), population_size=10)
    sizes_over(variant, optimizer, ones, 1)
    optimizer.ask()
    assert sorted(ones(optimizer.population)) == list(range(21, 31))


def test_a_good_migrant_joins_the_population(variant):
    optimizer = make(variant, 100, population_size=20)
    sizes_over(variant, optimizer, ones, 2)
    optimizer.tell(np.ones((1, 100)), outputs(variant, np.array([100])))
    sizes_over(variant, optimizer, ones, 2)
    assert ones(optimizer.population).max() == 100
    assert len(optimizer.population) == 20


@pytest.mark.parametrize(
    "disguise",
    [
        lambda v: v * 8e306,
        lambda v: (v - 10) * 1.7e307,
        lambda v: v * 1e-320,
        lambda v: np.where(v % 5 == 3, np.nan, v),
        lambda v: np.where(v < 10, -np.inf, v),
        lambda v: np.where(v == 20, np.inf, v),
    ],
)
def test_awkward_values_do_not_hinder_the_search(variant, disguise):
    optimum = disguise(np.array([20.0]))
    optimizer = make(variant, 20, target=outputs(variant, optimum))
    _, best = run(variant, optimizer, lambda x: disguise(ones(x) * 1.0), max_evaluations=30_000)
    assert best == optimum[0]


def test_a_tight_constraint_is_reached_by_its_violation(variant):
    weights = np.arange(60.0)
    optimizer = make(variant, 60, constraints=lambda strings: 4 - ones(strings))
    result, best = run(variant, optimizer, lambda strings: strings @ weights, max_evaluations=1500)
    assert result.feasible
    assert best > 120


def test_noise_is_averaged_out(variant):
    noise = np.random.default_rng(0)
    optimizer = make(variant, 30, noisy=True)
    result, _ = run(variant, optimizer, lambda x: noise.normal(ones(x), 1), max_evaluations=10_000)
    assert result.x.sum(axis=-1).max() >= 28


@pytest.mark.parametrize("variant", ["bism", "hboa", "mohboa"])
def test_20000_bits(variant):
    optimizer = make(variant, 20_000, population_size=6)
    result, _ = run(variant, optimizer, ones, max_evaluations=8)
    assert result.evaluations == 8
    assert sorted(bit for block in result.blocks for bit in block) == list(range(20_000))


def test_a_step_leaves_a_shallow_copy_able_to_repeat_it(variant):
    def scored(strings):
        values = outputs(variant, (strings % 11).astype(float))
        return Scored(strings, values, np.zeros(len(strings)))

    random, nobody = random_from(1), scored(np.empty((0, 1), np.uint64))
    breeder, children = make(variant, 16)._breeder(random, 1), nobody
    for _ in range(60):
        twin, state = copy.copy(breeder), random.generator.bit_generator.state
        strings = breeder.step(children, nobody)
        random.generator.bit_generator.state = state
        assert np.array_equal(twin.step(children, nobody), strings)
        children = scored(strings)


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        (bism.BISM, "population_size", 1),
        (bism.BISM, "population_size", 10**9),
        (bism.BISM, "population_size", 2.5),
        (bism.BISM, "alpha", 1.5),
        (bism.BISM, "alpha", float("nan")),
        (bism.BISM, "acceptance", 0),
        (bism.BISM, "selection", "tournament"),
        (bism.BISM, "keep_constant", "no"),
        (bism.BISM, "mutants", 2),
        (bism.BISM, "rebuild_every", 0),
        (bism.BISM.paper, "window", 2),
        (bism.HBOA, "rebuild_every", 0),
        (bism.HBOA, "selection", "roulette"),
        (bism.HBOA, "window", 0),
        (bism.HBOA, "window", "huge"),
        (bism.HBOA, "max_parents", -1),
        (bism.HBOA, "clamp", 1),
        (bism.HBOA, "extra_penalty", -1),
        (mohboa.MOHBOA, "n_clusters", 0),
        (mohboa.MOHBOA, "replacement", "none"),
        (mohboa.MOHBOA, "extend_front", None),
    ],
)
def test_a_bad_setting_is_named(method, name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        method(10, direction="maximize", **{name: value})
