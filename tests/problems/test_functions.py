import copy
import itertools
import pickle
from functools import partial

import numpy as np
import pytest
from reference import problems as plain

import bism
from bism import problems

CASES = [
    *[(problems.onemax, n, sum) for n in (1, 64, 131)],
    *[(problems.leading_ones, n, plain.leading_ones) for n in (1, 64, 128, 131)],
    *[
        (partial(problems.trap, k=k), k * m, partial(plain.trap, k=k))
        for k, m in [(2, 33), (3, 50), (4, 32), (5, 1), (5, 41), (33, 3), (63, 3)]
    ],
    *[(problems.hiff, n, plain.hiff) for n in (2, 8, 64, 128, 512)],
    *[(problems.htrap1, 3**h, partial(plain.htrap, f_low_below_root=1)) for h in range(1, 7)],
    *[
        (problems.htrap2, 3**h, partial(plain.htrap, f_low_below_root=1 + 0.1 / h))
        for h in (1, 2, 5)
    ],
]


def runs_of_bits(n_bits):
    """Strings with runs of many lengths, so that every level of a hierarchy scores."""
    generator = np.random.default_rng(n_bits)
    for run, ones, noise in itertools.product([1, 3, 8, 27, 64, 81, 999], [0.5, 0.95], [0, 0.01]):
        bits = np.repeat(generator.random(n_bits) < ones, run)[:n_bits]
        yield bits ^ (generator.random(n_bits) < noise)


def scrambled(bits, scramble):
    order, flips = problems.scrambling(len(bits), scramble)
    return (bits ^ flips)[np.argsort(order)]


@pytest.mark.parametrize("scramble", [None, 3])
@pytest.mark.parametrize(("factory", "n_bits", "definition"), CASES)
def test_equals_its_definition(factory, n_bits, definition, scramble):
    problem = factory(n_bits, scramble=scramble)
    strings = np.array(list(runs_of_bits(n_bits)))
    expected = [definition(bits) for bits in strings.astype(int).tolist()]
    assert problem([scrambled(bits, scramble) for bits in strings]) == pytest.approx(expected)
    assert problem(scrambled(np.ones(n_bits, bool), scramble)) == problem.target


@pytest.mark.parametrize(
    ("factory", "bits", "value"),
    [
        (partial(problems.trap, k=3), "111111000111000", 13),
        (partial(problems.trap, k=3), "000000000000111", 11),
        (problems.hiff, "00001101", 18),
        (problems.hiff, "00001111", 24),
        (problems.hiff, "01010101", 8),
        (problems.htrap1, "000111000", 13.05),
        (problems.htrap1, "100111000", 7.5),
        (problems.htrap1, "110111111", 6),
        (problems.htrap1, "0" * 27, 78.3),
        (problems.htrap2, "000111000", 13.35),
        (problems.htrap2, "100111000", 7.725),
        (problems.htrap2, "0" * 27, 80.1),
        (problems.htrap2, "0" * 81, 321.975),
    ],
)
def test_known_values(factory, bits, value):
    assert factory(len(bits))(list(map(int, bits))) == pytest.approx(value)


@pytest.mark.parametrize(("n_bits", "k"), [(1, 0), (5, 4), (64, 4), (65, 1), (200, 7)])
def test_nk_equals_its_definition(n_bits, k):
    tables = np.random.default_rng([*b"seed", 2]).random((n_bits - k, 2 << k))
    problem = problems.nk(n_bits, k, seed=2, scramble=1)
    for bits in runs_of_bits(n_bits):
        assert problem(scrambled(bits, 1)) == pytest.approx(plain.nk(bits.tolist(), tables))


@pytest.mark.parametrize("k", [0, 1, 4, 11])
def test_nk_target_is_the_best_of_all_strings(k):
    problem = problems.nk(12, k, seed=k, scramble=5)
    assert problem(list(itertools.product([0, 1], repeat=12))).max() == problem.target


@pytest.mark.parametrize("side", [2, 7, 40])
def test_ising_is_a_torus(side):
    couplings = np.random.default_rng([*b"seed", 4]).choice([-1, 1], (side, side, 2))
    bits = np.random.default_rng(0).random((side, side)) < 0.5
    spins = 2 * bits - 1
    neighbours = np.stack([np.roll(spins, -1, 1), np.roll(spins, -1, 0)], -1)
    energy = -(couplings * neighbours * spins[..., None]).sum()
    assert problems.ising(side, seed=4)(bits.ravel()) == energy


def test_scrambling_moves_and_flips_bits():
    order, flips = problems.scrambling(100, 0)
    assert sorted(order) == list(range(100)) != list(order)
    assert 30 < flips.sum() < 70


@pytest.mark.parametrize(
    "factory", [problems.onemax, problems.leading_ones, problems.htrap2, problems.nk]
)
def test_problems_pickle_and_copy(factory):
    strings = list(runs_of_bits(81))
    for problem in factory(81, scramble=1), bism.problems.ising(9):
        for twin in pickle.loads(pickle.dumps(problem)), copy.deepcopy(problem):
            assert np.array_equal(twin(strings), problem(strings))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: problems.trap(12), "n_bits must be a multiple of 5"),
        (lambda: problems.trap(12, k=1), "k must be"),
        (lambda: problems.hiff(100), "power of 2, such as 128"),
        (lambda: problems.htrap1(1), "power of 3"),
        (lambda: problems.onemax(0), "n_bits"),
        (lambda: problems.onemax(5, scramble=-1), "scramble"),
        (lambda: problems.nk(4, 4), "k must be"),
        (lambda: problems.nk(10**6, 20), "tables of more than"),
        (lambda: problems.ising(1), "side"),
    ],
)
def test_bad_sizes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
