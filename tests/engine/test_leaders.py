"""Where a noisy run's repeats go, with a search that only draws and never repeats itself."""

import numpy as np
import pytest

import bism
import mohboa
from bism.engine.generational import Breeder, Generational
from bism.engine.optimizer import SingleObjective

WEIGHTS = np.random.default_rng(0).normal(size=40)


class Draws(Breeder):
    def __init__(self, random):
        self.random = random

    def step(self, children, migrants):
        return self.random.strings(10, 40)


class Blind(Generational, SingleObjective):
    def _breeder(self, random, n_threads):
        return Draws(random)


def blind_run(function, seed, budget):
    result = Blind(40, direction="maximize", seed=seed).run(
        function, noisy=True, max_evaluations=budget
    )
    strings = result.to_frame()[list(range(40))]
    return result, strings.to_numpy(), strings.duplicated().mean()


@pytest.mark.parametrize(
    ("deviation", "budget", "most_repeats", "most_loss"),
    [(1e-4, 100, 0.07, 0), (1e-4, 2000, 0.02, 0), (1, 200, 0.2, 0.4), (2, 2000, 0.23, 0.6)],
)
def test_repeats_follow_the_noise_and_find_the_best(deviation, budget, most_repeats, most_loss):
    noise, losses = np.random.default_rng(1), []
    for seed in range(9):
        result, strings, repeats = blind_run(
            lambda x: x @ WEIGHTS + noise.normal(0, deviation), seed, budget
        )
        assert repeats <= most_repeats
        assert abs(result.fitness - result.x @ WEIGHTS) < 4 * deviation / result.n_samples**0.5
        losses.append((strings @ WEIGHTS).max() - result.x @ WEIGHTS)
    assert np.mean(losses) <= most_loss + 1e-9


def test_a_rare_spike_does_not_stay_the_answer():
    calls = iter(range(1000))
    result, strings, _ = blind_run(lambda x: x @ WEIGHTS + 100 * (next(calls) == 300), 1, 1000)
    assert result.fitness == pytest.approx((strings @ WEIGHTS).max())


def test_a_noisy_constraint_is_met_by_its_mean():
    noise = np.random.default_rng(0)
    for seed in range(5):
        result = bism.maximize(
            lambda x: bism.Constrained(x.sum(), 8.5 - x.sum() + noise.normal(0, 0.5)),
            20,
            noisy=True,
            max_evaluations=3000,
            seed=seed,
        )
        assert (result.feasible, result.fitness) == (True, 8)


def test_a_noisy_front_with_one_exact_objective_has_every_size():
    noise, worths = np.random.default_rng(0), np.arange(1.0, 13)
    result = mohboa.maximize(
        lambda x: (x @ worths + noise.normal(0, 0.2), -x.sum()),
        12,
        noisy=True,
        max_evaluations=4000,
        seed=1,
    )
    assert (result.x @ worths).tolist() == [worths[i:].sum() for i in range(13)]
    assert np.abs(result.front[:, 0] - result.x @ worths).max() < 0.5
