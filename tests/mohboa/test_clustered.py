import tracemalloc
from collections import Counter

import numpy as np
import pytest

import bism
import mohboa
from mohboa import problems

HARD = [
    problems.onemax_zeromax(50, scramble=1),
    problems.dec3_invdec3(45, scramble=2),
    problems.trap5_invtrap5(30, scramble=3),
]
RUN = {"method": "mohboa", "seed": 1, "vectorized": True, "max_evaluations": 20_000}


def in_order(points):
    return np.array(sorted(map(tuple, points)))


def ones_and_zeros(strings):
    return np.column_stack([strings.sum(axis=1), (~strings).sum(axis=1)]).astype(float)


@pytest.mark.parametrize("problem", HARD, ids=lambda problem: problem.name)
def test_a_self_sized_population_finds_exactly_the_true_front(problem):
    result = mohboa.solve(problem, method="mohboa", seed=1, max_evaluations=400_000)
    assert np.array_equal(in_order(result.front), in_order(problem.target))


def test_one_point_in_many_roundings_is_still_one_point():
    def summed_in_floats(strings):
        ones = strings.reshape(-1, 15, 3).sum(axis=2)
        scores = np.array([0.9, 0.8, 0, 1])
        return np.column_stack([sum(scores[ones].T), sum(scores[3 - ones].T)])

    front = problems.dec3_invdec3(45).target
    settings = RUN | {"target": front, "max_evaluations": 400_000}
    result = mohboa.maximize(summed_in_floats, 45, **settings)
    assert in_order(result.front) == pytest.approx(in_order(front))


@pytest.mark.parametrize("rebuild_every", [1, 6])
def test_the_published_variant_finds_the_front(rebuild_every):
    optimizer = mohboa.MOHBOA.paper(
        30,
        direction="maximize",
        n_clusters=11,
        population_size=1000,
        rebuild_every=rebuild_every,
        seed=1,
    )
    result = optimizer.run(problems.dec3_invdec3(30, scramble=1), max_evaluations=60_000)
    assert result.stop_reason == "target"
    kinds = Counter(build.kind for build in result.model_builds)
    assert kinds["refit"] > 3 * kinds["structure"] if rebuild_every > 1 else not kinds["refit"]


def test_the_published_variant_needs_its_clusters_given():
    with pytest.raises(TypeError, match="n_clusters"):
        mohboa.MOHBOA.paper(30, direction="maximize")


@pytest.mark.parametrize(
    "settings",
    [
        {"selection": "truncation"},
        {"replacement": "elitist"},
        {"replacement": "restricted"},
        {"extend_front": False},
        {"n_clusters": 1},
        {"n_clusters": 1000},
    ],
    ids=str,
)
def test_each_setting_changes_the_search_and_still_finds_the_front(settings):
    problem = problems.onemax_zeromax(20)
    usual = mohboa.solve(problem, method="mohboa", seed=1)
    result = mohboa.solve(problem, method="mohboa", seed=1, **settings)
    assert len(result.front) == 21
    assert result.evaluations != usual.evaluations


def test_each_objective_keeps_its_own_direction_and_sign():
    def ones_twice(strings):
        return ones_and_zeros(strings)[:, [0, 0]]

    result = mohboa.optimize(ones_twice, 12, directions=("minimize", "maximize"), **RUN)
    assert in_order(result.front).tolist() == [[ones, ones] for ones in range(13)]
    assert mohboa.minimize(ones_twice, 12, **RUN).front.tolist() == [[0, 0]]
    assert mohboa.maximize(ones_twice, 12, **RUN).front.tolist() == [[12, 12]]


def test_the_scale_of_an_objective_changes_nothing():
    settings = RUN | {"max_evaluations": 3000}
    scales = [2.0**-900, 2.0**900]
    plain = mohboa.maximize(ones_and_zeros, 60, **settings)
    scaled = mohboa.maximize(lambda strings: ones_and_zeros(strings) * scales, 60, **settings)
    assert np.array_equal(plain.x, scaled.x)


@pytest.mark.parametrize("constant", [7, np.inf, -np.inf])
def test_a_constant_objective(constant):
    def with_constant(strings):
        return np.insert(ones_and_zeros(strings), 1, constant, axis=1)

    assert len(mohboa.maximize(with_constant, 20, **RUN | {"max_evaluations": 8000}).front) == 21


def test_five_objectives():
    def ones_in_each_pair(strings):
        counts = strings.reshape(-1, 4, 4).sum(axis=2)
        return np.column_stack([counts, -counts.sum(axis=1)])

    assert len(mohboa.maximize(ones_in_each_pair, 16, **RUN).front) > 0.9 * 5**4


def test_with_no_feasible_string_the_least_violating_is_found():
    def never_feasible(strings):
        return bism.Constrained(ones_and_zeros(strings), -1.0 - strings.sum(axis=1))

    result = mohboa.maximize(never_feasible, 30, **RUN | {"max_evaluations": 5000})
    assert not result.feasible
    assert not result.x.any()


def test_every_step_reports_its_cost():
    with bism.measure(all_steps=True) as steps:
        mohboa.solve(HARD[1], method="mohboa", seed=1, max_evaluations=1000)
    kinds = {step.kind for step in steps if step.bytes_allocated > 0 and step.seconds > 0}
    assert kinds >= {"ranking", "clustering", "structure", "refit", "sampling", "replacement"}


def test_50000_strings_need_memory_linear_in_their_number():
    optimizer = mohboa.MOHBOA.paper(
        30, direction="maximize", n_clusters=8, population_size=50_000, window=30, seed=1
    )
    problem = problems.knapsack(30, 3)
    tracemalloc.start()
    try:
        optimizer.run(problem, max_evaluations=100_001)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(optimizer.population) == 50_000
    assert peak < 1500 * 50_000


def test_a_checkpoint_knows_the_number_of_clusters():
    settings = RUN | {"max_evaluations": 200, "checkpoint": "run.sqlite"}
    mohboa.maximize(ones_and_zeros, 30, n_clusters=3, **settings)
    with pytest.raises(ValueError, match="n_clusters"):
        mohboa.maximize(ones_and_zeros, 30, n_clusters=4, **settings)
