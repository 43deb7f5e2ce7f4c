import itertools

import numpy as np
import pytest
from runs import trap, trap_and_inverse

import bism
import mohboa

pytest.importorskip("pymoo")

from pymoo.core.problem import ElementwiseProblem, Problem
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.problems.single.knapsack import create_random_knapsack_problem

from bism.adapters.pymoo import Algorithm
from mohboa.adapters.pymoo import Algorithm as MultiAlgorithm


class Traps(Problem):
    def __init__(self, n_var=20, n_obj=1):
        super().__init__(n_var=n_var, n_obj=n_obj, xl=0, xu=1, vtype=bool)
        self.seen = 0

    def _evaluate(self, x, out):
        self.seen += len(x)
        out["F"] = -(trap if self.n_obj == 1 else trap_and_inverse)(x)


class Choose(ElementwiseProblem):
    """The heaviest three items, without the last."""

    def __init__(self):
        super().__init__(n_var=10, n_ieq_constr=1, n_eq_constr=1, xl=0, xu=1, vtype=int)

    def _evaluate(self, x, out):
        out["F"], out["G"], out["H"] = -x @ np.arange(10), x[-1], x @ x - 3


def every_string(n_bits):
    return np.array(list(itertools.product([False, True], repeat=n_bits)))


@pytest.mark.parametrize("method", ["hybrid", "bism", "hboa"])
def test_the_algorithm_is_the_method_and_keeps_the_budget(method):
    problem = Traps()
    found = minimize(problem, Algorithm(method), ("n_eval", 1234), seed=3)
    own = bism.minimize(lambda x: -trap(x), 20, method=method, seed=3, max_evaluations=1234)
    assert (found.F[0], found.X.tolist()) == (own.fitness, own.x.tolist())
    assert problem.seen == found.algorithm.evaluator.n_eval == 1234


@pytest.mark.parametrize("method", ["hybrid", "mohboa"])
def test_several_objectives_give_the_front(method):
    found = minimize(Traps(10, 2), MultiAlgorithm(method), ("n_eval", 5000), seed=1)
    assert sorted(found.F.tolist()) == [[-10, -8], [-9, -9], [-8, -10]]
    assert np.array_equal(found.F, -trap_and_inverse(found.X))
    assert found.algorithm.evaluator.n_eval == 2**10
    assert len(mohboa.solve(Traps(10, 2), method=method, seed=1).front) == 3


def test_both_kinds_of_constraint_hold():
    assert minimize(Choose(), Algorithm(), seed=1).F[0] == bism.solve(Choose()).fitness == -21


def test_pymoos_knapsack_is_solved():
    problem = create_random_knapsack_problem(12)
    values, excess = problem.evaluate(every_string(12))
    best = values[excess <= 0].min()
    assert (
        bism.solve(problem, seed=1).fitness == minimize(problem, Algorithm(), seed=1).F[0] == best
    )


def test_generations_history_callbacks_and_display_work(capsys):
    counts = []
    algorithm = Algorithm(pop_size=30, callback=lambda it: counts.append(it.evaluator.n_eval))
    found = minimize(Traps(), algorithm, ("n_gen", 4), save_history=True, verbose=True)
    assert counts == [it.evaluator.n_eval for it in found.history] == [30, 60, 90, 120]
    assert "f_min" in capsys.readouterr().out


def test_pymoos_ask_and_tell_work():
    problem = Traps()
    algorithm = Algorithm(target=-20).setup(problem, seed=1)
    while algorithm.has_next():
        algorithm.tell(infills=algorithm.evaluator.eval(problem, algorithm.ask()))
    assert algorithm.result().F[0] == -20


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="binary"):
        mohboa.solve(get_problem("zdt1"))
    with pytest.raises(ValueError, match="mohboa"):
        minimize(Traps(n_obj=2), Algorithm())
    with pytest.raises(TypeError, match="workers"):
        Algorithm(workers=2)
    with pytest.raises(TypeError, match="problem must be"):
        bism.solve(Algorithm())
