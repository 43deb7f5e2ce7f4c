import itertools

import numpy as np
import pytest
from runs import trap, trap_and_inverse

import bism
import mohboa

pytest.importorskip("pymoo")

from pymoo.constraints.as_obj import ConstraintsAsObjective
from pymoo.constraints.as_penalty import ConstraintsAsPenalty
from pymoo.constraints.eps import AdaptiveEpsilonConstraintHandling
from pymoo.constraints.from_bounds import ConstraintsFromBounds
from pymoo.core.problem import ElementwiseProblem, Problem
from pymoo.core.variable import Binary, Choice, Integer, Real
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
    own = bism.minimize(
        lambda x: -trap(x), 20, method=method, seed=3, max_evaluations=1234, noisy=False
    )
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


def both_ways(problem, budget):
    """The best (x, value) from `solve` and from pymoo's `minimize`."""
    own = bism.solve(problem, max_evaluations=budget, seed=1)
    found = minimize(problem, Algorithm(), ("n_eval", budget), seed=1)
    return [(own.x, own.fitness), (found.X, found.F[0])]


@pytest.mark.parametrize("elementwise", [False, True])
def test_bits_count_and_mask(elementwise):
    class AtMostOne(Problem):
        def _evaluate(self, x, out):
            out["F"] = -np.arange(6.0)[x].sum() if elementwise else -(x @ np.arange(6))
            out["G"] = x[..., 3] + x[..., 4] + x[..., 5] - 1

    problem = AtMostOne(n_var=6, n_ieq_constr=1, xl=0, xu=1, vtype=bool, elementwise=elementwise)
    for x, value in both_ways(problem, 64):
        assert (value, x[1] + x[2]) == (-8, 2)


def test_pymoos_constraint_wrappers():
    problem = create_random_knapsack_problem(8)
    best = bism.solve(problem).fitness
    for wrapped in ConstraintsAsPenalty(problem, penalty=100.0), ConstraintsFromBounds(problem):
        assert [value for _, value in both_ways(wrapped, 256)] == [best, best]
    two = ConstraintsAsObjective(problem)
    assert [0, best] in mohboa.solve(two).front.tolist()
    assert [0, best] in minimize(two, MultiAlgorithm()).F.tolist()
    adaptive = AdaptiveEpsilonConstraintHandling(Algorithm())
    assert minimize(problem, adaptive, ("n_gen", 3), seed=1).F[0] == best


def test_zdt5_is_binary():
    problem = get_problem("zdt5", normalize=False)
    result = mohboa.solve(problem, max_evaluations=3000, seed=1)
    found = minimize(problem, MultiAlgorithm(), ("n_eval", 3000), seed=1)
    assert result.x.dtype == found.X.dtype == bool
    assert sorted(result.front.tolist()) == sorted(found.F.tolist())


class Mixed(ElementwiseProblem):
    def __init__(self):
        kinds = {"on": Binary(), "count": Integer(bounds=(-3, 40)), "rate": Real(bounds=(-1, 2))}
        super().__init__(vars=kinds | {"name": Choice(options=["a", "b", "c"])}, n_ieq_constr=1)

    def _evaluate(self, x, out):
        out["F"] = abs(x["rate"] - 0.7) - x["count"] - x["on"] + (x["name"] != "b")
        out["G"] = x["count"] - 17


def test_vars_of_every_kind():
    for x, value in both_ways(Mixed(), 300):
        assert x == {"on": True, "count": 17, "rate": pytest.approx(0.7, abs=0.02), "name": "b"}
        assert value == abs(x["rate"] - 0.7) - 17 - 1


def test_integers_with_bounds_of_their_own():
    class Nearest(Problem):
        def _evaluate(self, x, out):
            assert x.dtype.kind == "i"
            out["F"] = np.abs(x - [-9, 700, 0, 1]).sum(axis=1)

    bounds = {"xl": np.array([-5, 0, 3, 0]), "xu": np.array([5, 1000, 3, 1])}
    for x, value in both_ways(Nearest(n_var=4, vtype=int, **bounds), 3000):
        assert (x.tolist(), value) == ([-5, 700, 3, 1], 7)


@pytest.mark.parametrize("termination", [("n_eval", 300), None])
@pytest.mark.parametrize("habit", ["drop", "repair"])
def test_a_loop_that_drops_or_repairs_ends(habit, termination):
    problem = Traps(10)
    algorithm = Algorithm().setup(problem, seed=1, termination=termination)
    for _ in range(20_000):
        if not algorithm.has_next():
            break
        batch = algorithm.ask()
        if habit == "drop":
            batch = batch[[bool(each.X[0]) for each in batch]] if len(batch) else batch
        else:
            batch.set("X", [np.r_[True, each.X[1:]] for each in batch])
        algorithm.tell(infills=algorithm.evaluator.eval(problem, batch))
    assert not algorithm.has_next()
    assert algorithm.result().F[0] <= -9
    assert algorithm.result().X[0]
