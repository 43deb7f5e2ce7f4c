import itertools
import pickle

import moocore
import numpy as np
import pytest
from reference import problems as plain

from bism.problems import scrambling
from mohboa import problems

PAIRS = [
    (problems.onemax_zeromax, sum),
    (problems.dec3_invdec3, plain.dec3),
    (problems.trap5_invtrap5, plain.trap),
]


@pytest.mark.parametrize(("factory", "definition"), PAIRS)
def test_objectives_are_a_function_of_the_string_and_of_its_complement(factory, definition):
    order, flips = scrambling(135, 2)
    for string in np.random.default_rng(0).random((20, 135)) < 0.5:
        bits = string[order] ^ flips
        expected = [definition(bits.tolist()), definition((~bits).tolist())]
        assert factory(135, scramble=2)(string).tolist() == expected


@pytest.mark.parametrize("factory", [factory for factory, _ in PAIRS])
def test_target_is_the_front_of_all_strings(factory):
    problem = factory(15, scramble=1)
    points = np.unique(problem(list(itertools.product([0, 1], repeat=15))), axis=0)
    assert np.array_equal(moocore.filter_dominated(points, maximise=True), problem.target)


def test_random_knapsack():
    problem = pickle.loads(pickle.dumps(problems.knapsack(70, 3, seed=1)))
    profits, weights = np.random.default_rng([*b"seed", 1]).integers(10, 101, (2, 3, 70))
    strings = np.random.default_rng(0).integers(0, 2, (20, 70))
    values, constraints = problem(strings)
    assert np.array_equal(values, strings @ profits.T)
    assert np.array_equal(constraints, weights.sum(axis=1) // 2 - strings @ weights.T)
    assert problem.direction == ("maximize",) * 3
