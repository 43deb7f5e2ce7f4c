from types import SimpleNamespace

import pytest

import bism
import mohboa

ONEMAX = bism.problems.onemax(8)


def succeeding_from(least):
    def method(n_bits, *, direction, population_size, seed):
        reason = "target" if population_size >= least else "stalled"
        result = SimpleNamespace(stop_reason=reason, evaluations=3 * population_size, seconds=1)
        return SimpleNamespace(run=lambda problem: result)

    return method


@pytest.mark.parametrize(
    ("least", "sizes", "found"),
    [
        (300, [64, 128, 256, 512, 384, 320, 288, 304], 304),
        (20, [64, 32, 16, 24, 20, 18, 19], 20),
        (1, [64, 32, 16, 8, 4, 2], 2),
        (1000, [64, 128, 256, 512, 600], None),
    ],
)
def test_doubles_or_halves_and_then_bisects(least, sizes, found):
    seen = []
    outcome = bism.bisect(ONEMAX, succeeding_from(least), max_population=600, on_trial=seen.append)
    assert [trial.population_size for trial in outcome.trials] == sizes
    assert seen == outcome.trials
    assert outcome.population_size == found
    assert outcome.evaluations == (found and 3 * found)
    assert repr(outcome).startswith(f"population {found}" if found else "no population up to 600")


def test_workers_do_not_change_the_outcome():
    trap = bism.problems.trap(12, 4)
    problem = bism.Problem(lambda x: trap(x), 12, "maximize", target=12, vectorized=True)
    one, two = (bism.bisect(problem, "hboa", runs=3, seed=1, workers=n) for n in (None, 2))
    assert [trial[:3] for trial in one.trials] == [trial[:3] for trial in two.trials]
    assert [result.fitness for result in two.results] == [12] * 3
    assert len({result.seed for result in two.results}) == 3


def test_several_objectives():
    problem = mohboa.problems.dec3_invdec3(9)
    outcome = mohboa.bisect(problem, mohboa.MOHBOA.paper, runs=2, seed=1, n_clusters=4)
    assert [len(result.front) for result in outcome.results] == [4, 4]


@pytest.mark.parametrize(
    ("problem", "keywords", "name"),
    [
        (sum, {}, "problem"),
        (bism.problems.ising(3), {}, "target"),
        (ONEMAX, {"method": "hybrid"}, "method"),
        (ONEMAX, {"runs": 0}, "runs"),
        (ONEMAX, {"workers": 0}, "workers"),
        (ONEMAX, {"population_size": 9}, "population_size"),
    ],
)
def test_mistakes_name_the_argument(problem, keywords, name):
    with pytest.raises((ValueError, TypeError), match=f"^{name}"):
        bism.bisect(problem, **keywords)
