from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import linkage as reference
from reference.populations import chunks, tangled

import bism

seeds = st.integers(0, 2**32)
alphas = st.sampled_from([0, 0.2, 0.5, 0.75, 1])


def runs(*bounds):
    return [list(range(start, stop)) for start, stop in pairwise(bounds)]


@given(st.integers(1, 300), st.integers(1, 140), seeds)
def test_the_matrix_is_equation_5(n_strings, n_bits, seed):
    strings = tangled(n_strings, n_bits, seed)
    matrix = bism.simultaneity_matrix(strings)
    assert matrix.dtype == np.int64
    assert np.array_equal(matrix, reference.simultaneity(strings))


def test_the_matrix_is_exact_past_32_bits():
    strings = chunks(150_001, 7, size=3)
    matrix = bism.simultaneity_matrix(bism.Population(strings))
    assert matrix.max() > 2**32
    assert np.array_equal(matrix, reference.simultaneity(strings))


def test_the_perturbation_is_one_uniform_draw_per_pair():
    strings = chunks(9000, 200)
    exact = bism.simultaneity_matrix(strings)
    noise, again, other = (
        bism.simultaneity_matrix(strings, perturb=True, seed=seed) - exact for seed in (1, 1, 2)
    )
    assert np.array_equal(noise, again)
    assert np.array_equal(noise, noise.T)
    assert not noise.diagonal().any()
    pairs = np.triu_indices(200, 1)
    draws = np.sort(noise[pairs])
    assert 0 <= draws[0] < draws[-1] < 1
    assert np.abs(draws - np.linspace(0, 1, len(draws))).max() < 0.015
    assert abs(np.corrcoef(noise[pairs], other[pairs])[0, 1]) < 0.03


@settings(max_examples=300)
@given(st.integers(1, 14), st.sampled_from([1, 2, 4, 1000]), alphas, seeds)
def test_partition_is_figure_3_ties_included(size, levels, alpha, seed):
    rng = np.random.default_rng(seed)
    matrix = np.triu(rng.integers(-levels, levels, (size, size)), 1)
    matrix += matrix.T
    for labels in rng.integers(0, 3, (rng.integers(4), size)):
        matrix += levels * rng.integers(1, 5) * (labels[:, None] == labels)
    assert bism.partition(matrix, alpha) == reference.partition(matrix, alpha)


@pytest.mark.parametrize("alpha", [0.3, 0.75, 1])
def test_partition_is_figure_3_on_long_rows(alpha):
    matrix = bism.simultaneity_matrix(tangled(60, 130, seed=5), perturb=True, seed=1)
    assert bism.partition(matrix, alpha) == reference.partition(matrix, alpha)


def test_alpha_decides_whether_two_close_triples_join():
    triples = np.arange(15) // 3
    matrix = np.where(triples[:, None] == triples, 100, 0)
    matrix[3:6, 6:9] = matrix[6:9, 3:6] = 56
    assert bism.partition(matrix, 0.45) == runs(0, 3, 9, 12, 15)
    assert bism.partition(matrix, 0.43) == runs(0, 3, 6, 9, 12, 15)
    assert bism.partition(matrix, 0) == runs(*range(16))


@pytest.mark.parametrize(
    ("alphas", "bounds"),
    [([0.45, 0.75, 1], [0, 3, 9, 12, 15]), ([0.2, 0.44], range(0, 16, 3)), ([0], range(16))],
)
def test_the_papers_figure_2(data_dir, alphas, bounds):
    path = data_dir.parent / "papers" / "figure2.csv"
    if not path.exists():
        pytest.skip("needs papers/figure2.csv beside the data folder")
    for alpha in alphas:
        assert bism.partition(np.loadtxt(path, delimiter=","), alpha) == runs(*bounds)


def test_the_papers_table_1():
    values = [[1, 1, 0, 1, 0], [0, 0, 1, 0, 1], [1, 0, 0, 1, 0], [0, 0, 0, 0, 1], [0, 0, 0, 0, 0]]
    matrix = bism.simultaneity_matrix(np.repeat(values, 3, axis=1))
    assert bism.partition(matrix) == [[0, 1, 2, *range(9, 15)], [3, 4, 5], [6, 7, 8]]


def test_a_tie_at_the_boundary_rejects_a_subset():
    matrix = [[0, 5, 5, 1], [5, 0, 1, 1], [5, 1, 0, 1], [1, 1, 1, 0]]
    assert bism.partition(matrix) == [[0], [1], [2], [3]]


def test_asymmetry_by_rounding_and_any_diagonal_are_accepted():
    matrix = np.corrcoef(chunks(200, 20, noise=0.02).T)
    matrix[0, 1] = np.nextafter(matrix[1, 0], 2)
    np.fill_diagonal(matrix, np.nan)
    assert bism.partition(matrix) == runs(0, 5, 10, 15, 20)


@given(st.integers(1, 200), st.integers(1, 150), alphas, seeds)
def test_building_blocks_is_smc_then_par(n_strings, n_bits, alpha, seed):
    strings = tangled(n_strings, n_bits, seed)
    matrix = bism.simultaneity_matrix(strings, perturb=True, seed=seed)
    kept = bism.building_blocks(strings, alpha, seed=seed, keep_constant=True)
    assert kept == bism.partition(matrix, alpha)

    constant = (strings == strings[0]).all(axis=0)
    rest = np.flatnonzero(~constant)
    blocks = bism.partition(matrix[np.ix_(rest, rest)], alpha) if len(rest) else []
    expected = [rest[block].tolist() for block in blocks] + np.argwhere(constant).tolist()
    assert bism.building_blocks(strings, alpha, seed=seed) == sorted(expected)


def test_threads_find_the_same_blocks():
    population = bism.Population(chunks(32_000, 600))
    for n_threads in (1, 3):
        blocks = bism.building_blocks(population, n_threads=n_threads)
        assert blocks == runs(*range(0, 601, 5))


def test_a_generator_is_a_seed():
    strings = np.ones((4, 30))
    first, again, other = (
        bism.building_blocks(strings, seed=np.random.default_rng(seed), keep_constant=True)
        for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[0, 1], [2, 0]], r"symmetric, but \[0, 1\] is 1 and \[1, 0\] is 2"),
        ([[0, np.nan], [np.nan, 0]], "finite"),
        ([[0, np.inf], [np.inf, 0]], "finite"),
        ([[0, 1, 2], [1, 0, 2]], "square"),
        ([[0, 1], [1]], "square"),
        (np.zeros((0, 0)), "square"),
        ([["a"]], "real numbers"),
        ([[0, 2**60], [2**60, 0]], "past 2"),
        (np.broadcast_to(0.0, (60_000, 60_000)), "50,000"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, cause):
    with pytest.raises((TypeError, ValueError), match=f"matrix.*{cause}"):
        bism.partition(matrix)


@pytest.mark.parametrize(
    "setting",
    [{"alpha": 1.5}, {"alpha": np.nan}, {"seed": -1}, {"n_threads": 0}, {"keep_constant": "no"}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        bism.building_blocks([[0, 1]], **setting)


def test_too_wide_a_matrix_is_refused_before_it_is_allocated():
    with pytest.raises(ValueError, match="limit of 50,000"):
        bism.simultaneity_matrix(np.broadcast_to(False, (10**6, 50_001)))
