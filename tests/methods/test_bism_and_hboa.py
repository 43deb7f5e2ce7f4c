import numpy as np
import pytest

import bism
from bism import problems

HARD = [
    problems.trap(60, scramble=1),
    problems.hiff(128, scramble=2),
    problems.htrap1(81, scramble=3),
]


def solved(method, problem, **settings):
    optimizer = method(problem.n_bits, direction=problem.direction, seed=1, **settings)
    return optimizer.run(problem, max_evaluations=600_000)


@pytest.mark.parametrize("problem", HARD, ids=lambda problem: problem.name)
@pytest.mark.parametrize("method", ["bism", "hboa"])
def test_a_self_sized_population_solves_deceptive_and_hierarchical_problems(method, problem):
    result = bism.solve(problem, method=method, seed=1, max_evaluations=600_000)
    assert result.fitness == problem.target


@pytest.mark.parametrize(
    ("method", "size", "most"), [(bism.BISM.paper, 400, 45_000), (bism.HBOA.paper, 1800, 80_000)]
)
def test_the_published_variants_solve_htrap1(method, size, most):
    result = solved(method, problems.htrap1(81, scramble=1), population_size=size)
    assert result.fitness == 324
    assert result.evaluations < most


def test_published_bism_solves_243_bits():
    result = solved(bism.BISM.paper, problems.htrap1(243, scramble=1), population_size=1000)
    assert result.fitness == 1215


def test_published_hboa_solves_a_spin_glass(data_dir):
    problem = problems.read(data_dir / "ising" / "IsingSpinGlass_pm_196_0.txt", "ising")
    assert solved(bism.HBOA.paper, problem, population_size=3000, target=-264).fitness == -264


def test_bism_finds_the_traps_and_the_simple_ga_is_deceived():
    problem = problems.trap(50)
    result = solved(bism.BISM.paper, problem, population_size=300)
    assert result.fitness == 50
    assert all(len(block) % 5 == 0 for block in result.blocks)
    assert solved(bism.BISM.paper, problem, population_size=300, alpha=0).fitness < 50


@pytest.mark.parametrize(
    ("direction", "values", "share"),
    [("maximize", (1, 9), 0.9), ("maximize", (-9, -1), 2 / 3), ("minimize", (-1, -9), 2 / 3)],
)
def test_roulette_is_on_raw_fitness_where_it_can_be_and_else_on_ranks(direction, values, share):
    optimizer = bism.BISM.paper(40, direction=direction, population_size=4000, seed=1)
    parents = optimizer.ask()
    optimizer.tell(parents, np.where(parents[:, 0], values[1], values[0]))
    assert optimizer.ask()[:, 0].mean() == pytest.approx(share, abs=0.03)


def test_structures_and_refits_are_reported_apart():
    optimizer = bism.HBOA.paper(50, direction="maximize", population_size=100, rebuild_every=3)
    result = optimizer.run(problems.trap(50), max_evaluations=750)
    kinds = [build.kind for build in result.model_builds]
    assert kinds == ["structure", "refit", "refit"] * 2 + ["structure"]


@pytest.mark.parametrize(
    "settings",
    [{"selection": "truncation"}, {"decision_graphs": True}, {"rebuild_every": 4}, {"window": 5}],
    ids=str,
)
def test_each_setting_of_hboa_changes_the_search_and_still_solves(settings):
    problem = problems.trap(30, scramble=1)
    usual, result = solved(bism.HBOA, problem), solved(bism.HBOA, problem, **settings)
    assert result.fitness == 30
    assert result.evaluations != usual.evaluations


def test_max_parents_of_zero_learns_no_linkage():
    result = solved(bism.HBOA, problems.onemax(40), max_parents=0)
    assert result.blocks == [[bit] for bit in range(40)]


def test_a_long_string_does_not_drown_hboa_in_chance_dependencies():
    result = bism.solve(problems.onemax(2000), method="hboa", seed=1, max_evaluations=10_000)
    assert result.fitness > 1300
