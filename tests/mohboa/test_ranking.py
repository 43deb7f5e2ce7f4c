import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import genetic

from bism._ext.genetic.kmeans import k_means, nearest_centres, unit_coordinates
from bism._ext.genetic.ordering import best_first
from bism._ext.workspace import Workspace
from bism.seeds import random_from
from mohboa.ranking import rank

shapes = st.tuples(st.integers(1, 50), st.integers(1, 5))
seeds = st.integers(0, 2**32)
EXTREMES = np.array([-np.inf, -1.7e308, -1, 0, 1e-300, 2, 1.7e308, np.inf])


def ranked(fitness, seed=0):
    return rank(np.array(fitness, float), np.zeros(len(fitness)), random_from(seed))


@given(seeds, shapes, st.sampled_from([0, 0.3, 1]))
def test_ranks_equal_the_plain_version(seed, shape, infeasible):
    rng = np.random.default_rng(seed)
    fitness = rng.choice(EXTREMES, shape)
    fitness[:, rng.random(shape[1]) < 0.2] = 7
    violation = rng.choice([0.5, 2, np.inf], shape[0]) * 1.0
    violation[rng.random(shape[0]) >= infeasible] = 0
    ranking = rank(fitness, violation, random_from(seed))
    dense = np.unique(ranking.ranks, return_inverse=True)[1]
    assert dense.tolist() == genetic.pareto_ranks(fitness.tolist(), violation)
    assert (ranking.crowding >= 0).all()


@given(seeds, shapes, st.sampled_from([3, 1000]))
def test_crowding_equals_the_plain_version(seed, shape, n_values):
    fitness = np.random.default_rng(seed).integers(0, n_values, shape) * 10.0 ** np.arange(shape[1])
    ranking = ranked(fitness, seed)
    tie_order = best_first(np.zeros(shape[0], np.intc), random_from(seed), Workspace("test"))
    expected = genetic.crowding((-fitness).tolist(), ranking.ranks.tolist(), tie_order.tolist())
    assert ranking.crowding == pytest.approx(expected)
    keys = list(zip(ranking.ranks, -ranking.crowding, strict=True))
    assert ranking.standings.tolist() == [len({k for k in keys if k < key}) for key in keys]
    same_point = (fitness[:, None] == fitness).all(axis=2)
    assert np.array_equal(ranking.points[:, None] == ranking.points, same_point)


def test_inner_copies_of_a_point_get_no_crowding_even_if_rounded_differently():
    copies = [[0.1 + 0.2, 0.3], [0.3, 0.1 + 0.2], [0.3, 0.3]] * 3
    ranking = ranked([[0, 1], [1, 0], *copies])
    assert not ranking.ranks.any()
    assert len(set(ranking.points)) == 3
    assert np.count_nonzero(ranking.crowding[2:]) == 2


def test_crowding_among_huge_and_infinite_values():
    values = [-np.inf, -1.6e308, 0, 0.8e308, 1.6e308, np.inf]
    crowding = ranked(list(zip(values, np.negative(values), strict=True))).crowding
    assert crowding == pytest.approx([np.inf, np.inf, 1.5, 1, np.inf, np.inf])


@pytest.mark.parametrize("scales", [[1, 1], [1, 1, 1], [1, 0, 0]])
def test_ranking_50000_strings_needs_little_memory(scales):
    fitness = np.random.default_rng(0).random((50_000, len(scales))) * scales
    tracemalloc.start()
    try:
        ranking = ranked(fitness)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert ranking.ranks[fitness.sum(axis=1).argmax()] == 0
    assert peak < 200 * 50_000


@given(seeds, shapes, st.integers(1, 12), st.sampled_from([2, 5, 1000]))
def test_k_means_equals_the_plain_version(seed, shape, k, n_values):
    points = np.random.default_rng(seed).integers(0, n_values, shape).astype(float)
    clusters, centres = k_means(points, k, 6, Workspace("test"))
    labels = np.array(genetic.k_means(points.tolist(), min(k, shape[0]), 6))
    expected = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
    assert [cluster.tolist() for cluster in clusters] == expected
    assert np.allclose(centres, [points[cluster].mean(axis=0) for cluster in clusters])
    assert nearest_centres(centres[::-1].copy(), centres) == list(reversed(range(len(centres))))


def test_coordinates_have_a_common_range_whatever_the_scale():
    fitness = np.array([[-1.6e308, 1e-9, 5, -np.inf], [0, 2e-9, 5, 3], [1.6e308, 5e-9, np.inf, 4]])
    alone = unit_coordinates(fitness, True, Workspace("test"))
    assert np.allclose(alone.T, [[0, 0.5, 1], [0, 0.25, 1], [0, 0, 0], [0, 0, 1]])
    together = unit_coordinates(np.array([[0.0, 3], [4, 2]]), False, Workspace("test"))
    assert together.tolist() == [[0, 0.25], [1, 0]]
