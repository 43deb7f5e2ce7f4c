"""The kernels at the sizes where they change their method, and the defaults for long strings."""

from math import log2

import moocore
import numpy as np
import pytest

import bism
from bism._ext.genetic.ordering import grade
from bism._ext.workspace import Workspace
from bism.profiling import aligned_chunks
from bism.seeds import frozen, integers_below, random_from
from mohboa.ranking import rank


@pytest.mark.parametrize("n_bits", [7, 8, 9, 33, 255, 257, 700])
def test_partition_finds_planted_blocks_across_strips_and_groups(n_bits):
    rng = np.random.default_rng(n_bits)
    labels = rng.permutation(np.arange(n_bits) % max(2, n_bits // 6))
    noise = rng.random((n_bits, n_bits))
    matrix = noise + noise.T + 50 * (labels[:, None] == labels) - 20
    planted = sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))
    assert bism.partition(matrix, 0.1) == planted


@pytest.mark.parametrize("n_objectives", [2, 3, 6])
@pytest.mark.parametrize("count", [31, 33, 1024, 1025])
def test_ranks_of_few_and_of_many_points(count, n_objectives):
    values = np.random.default_rng(count).integers(0, 400, (count, n_objectives)) + 0.0
    values[:, 0] = np.arange(count)
    ranks = rank(values, np.zeros(count), random_from(0)).ranks
    assert np.array_equal(ranks, moocore.pareto_rank(values, maximise=True))


def test_grades_order_every_kind_of_number():
    values = np.array([0.0, -0.0, np.inf, -np.inf, 1e300, -1e300, 3, -3, 2.5, -2.5, 1e-300, 3])
    grades = grade(values[:, None], np.zeros(len(values)), Workspace("test"))[0]
    assert np.array_equal(grades, np.unique(-values, return_inverse=True)[1])


def test_kept_tallies_do_not_change_a_network():
    strings = aligned_chunks(16, 2000, chunk=8, seed=1)
    network = bism.learn_network(strings)
    assert network.blocks == [list(range(8)), list(range(8, 16))]
    assert sum(map(len, network.parents)) == 14


def test_the_default_penalty_keeps_chance_out_of_a_wide_table():
    strings, fresh = np.split(aligned_chunks(5000, 600, seed=1), 2)
    default, usual = (bism.learn_network(strings, penalty=p) for p in (None, log2(300) / 2))
    assert 2 * sum(map(len, default.parents)) < sum(map(len, usual.parents))
    assert default.log_likelihood(fresh).mean() > usual.log_likelihood(fresh).mean()


@pytest.mark.parametrize(("method", "builds"), [(bism.BISM, 2), (bism.BISM.paper, 6)])
def test_bism_keeps_the_blocks_of_long_strings_for_a_while(method, builds):
    optimizer = method(3000, direction="maximize", population_size=50, seed=1)
    for _ in range(7):
        strings = optimizer.ask()
        optimizer.tell(strings, np.sum(strings, axis=1))
    assert len(optimizer.result.model_builds) == builds


def test_bism_refuses_more_bits_than_it_can_model():
    with pytest.raises(ValueError, match=r"n_bits.*50,?000"):
        bism.BISM(50_001, direction="maximize")


def test_bounded_integers_reject_the_draws_that_would_bias_them():
    bound = 3 << 30  # a quarter of the draws are rejected
    drawn = integers_below(bound, 200, frozen(np.random.PCG64(1)))
    assert drawn.tolist() == np.random.default_rng(1).integers(bound, size=200).tolist()
