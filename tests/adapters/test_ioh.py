import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import bism
from bism.adapters import as_problem

ioh = pytest.importorskip("ioh")


def pbo(number, instance, n_bits):
    return ioh.get_problem(number, instance, n_bits, ioh.ProblemClass.PBO)


def test_the_logger_sees_the_run_up_to_the_optimum():
    problem, logger = pbo(24, 2, 20), ioh.logger.Analyzer(root="logs")
    problem.attach_logger(logger)
    result = bism.solve(problem, seed=1)
    assert (result.stop_reason, result.evaluations) == ("target", problem.state.evaluations)
    assert result.fitness == problem.state.current_best.y
    problem.reset()
    logger.close()
    (summary,) = Path("logs").rglob("*.json")
    (logged,) = json.loads(summary.read_text())["scenarios"][0]["runs"]
    assert (logged["evals"], logged["best"]["x"]) == (result.evaluations, result.x.tolist())


@pytest.mark.parametrize("number", [number for number in range(1, 26) if number != 20])
@pytest.mark.parametrize("instance", [1, 2, 52])
def test_no_target_lies_below_the_true_optimum(number, instance):
    problem = pbo(number, instance, 9)
    best = problem(np.array(list(itertools.product([0, 1], repeat=9)), np.int32)).max()
    target = as_problem(problem).target
    assert target is None or target >= best - 1e-9


def test_a_wrapped_function_is_minimized_and_a_real_problem_refused():
    wrapped = ioh.wrap_problem(lambda x: sum(x), "ones", ioh.ProblemClass.INTEGER, 6, lb=0, ub=1)
    assert bism.solve(wrapped).fitness == 0
    with pytest.raises(TypeError, match="integer variables"):
        bism.solve(ioh.get_problem(1, 1, 5, ioh.ProblemClass.BBOB))


def test_integers_with_any_bounds():
    def distance(x):
        return float(np.abs(np.subtract(x, [-3, 9, 20, 0])).sum())

    problem = ioh.wrap_problem(distance, "distance", ioh.ProblemClass.INTEGER, 4, lb=-5, ub=12)
    result = bism.solve(problem, max_evaluations=300, seed=1)
    assert (result.x.tolist(), result.fitness) == ([-3, 9, 12, 0], 8)
    assert problem.state.evaluations == result.evaluations
