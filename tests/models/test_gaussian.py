import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import gaussian as reference

import bism
from bism._ext.core.variables import Variables
from bism._ext.gaussian.process import GaussianProcess

KINDS = st.tuples(st.sampled_from([2, 2, 2, 3, 7, 40, 10**12]), st.booleans())
SPACES = st.lists(KINDS, min_size=1, max_size=30) | st.just([(2, False)] * 70)


def sample(kinds, count, seed):
    sizes, ordered = zip(*kinds, strict=True)
    random = np.random.default_rng(seed)
    points = random.integers(0, sizes, (count, len(sizes)))
    values = np.sin(3 * (points / sizes) @ random.normal(size=len(sizes))) + random.random(count)
    return sizes, ordered, points, (values - values.mean()) / values.std()


@settings(max_examples=40)
@given(SPACES, st.integers(3, 40), st.integers(0, 99))
def test_predictions_equal_the_reference(kinds, count, seed):
    sizes, ordered, points, targets = sample(kinds, count, seed)
    queries, variables = sample(kinds, 11, seed + 1)[2], Variables(sizes, ordered)
    model = GaussianProcess(variables).fit(variables.pack(points), 5 + 3 * targets, steps=4)
    model = pickle.loads(pickle.dumps(model))
    known = sizes, ordered, model.parameters
    means, deviations = reference.posterior(*known, points, targets, queries)
    assert model.predict(variables.pack(queries)) == pytest.approx(5 + 3 * means, abs=1e-6)
    assert model.deviations(variables.pack(queries)) == pytest.approx(3 * deviations, abs=1e-6)
    held_out = reference.posterior(*known, points[1:], targets[1:], points[:1])[0]
    assert model.leave_one_out()[0] == pytest.approx(5 + 3 * held_out[0], abs=1e-6)


@settings(max_examples=15)
@given(SPACES, st.integers(0, 99))
def test_the_first_step_follows_the_likelihoods_slope(kinds, seed):
    sizes, ordered, points, targets = sample(kinds, 20, seed)
    variables = Variables(sizes, ordered)
    model = GaussianProcess(variables)
    before = np.concatenate(model.parameters, axis=None)
    after = np.concatenate(model.fit(variables.pack(points), targets, 1).parameters, axis=None)

    def likelihood(flat):
        parameters = flat[:5], flat[5:].reshape(-1, 2)
        return reference.log_likelihood(sizes, ordered, parameters, points, targets)

    for p in np.flatnonzero(before)[:20]:
        nudge = np.exp(1e-5 * (np.arange(len(before)) == p))
        slope = (likelihood(before * nudge) - likelihood(before / nudge)) / 2e-5
        assert abs(slope) < 1e-4 or np.sign(after[p] - before[p]) == np.sign(slope)


def test_it_finds_the_few_variables_that_matter_and_counts_its_bytes():
    random, variables = np.random.default_rng(0), Variables.of_bits(100)
    x = random.integers(0, 2, (150, 100))
    values = x[:, :3] @ [1, 2, -1] + 3 * (x[:, 3] ^ x[:, 4]) + random.normal(0, 0.02, 150)
    with bism.measure(all_steps=True) as builds:
        model = GaussianProcess(variables).fit(variables.pack(x), 1e300 * values)
    assert set(np.argsort(-model.parameters[1][:, 0])[:5]) == set(range(5))
    assert np.var(model.leave_one_out() / 1e300 - values) < 0.05 * np.var(values)
    assert builds[0].peak_bytes > 8 * 150**2


@pytest.mark.parametrize("values", [[], [1], [1, np.nan], [1, np.inf]])
def test_values_that_do_not_fit_are_refused(values):
    with pytest.raises(ValueError, match="each with a finite value"):
        GaussianProcess(Variables.of_bits(3)).fit(np.zeros((2, 1), np.uint64), values)
