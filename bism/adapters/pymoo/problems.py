"""A pymoo problem's variables as a space, and its outputs as values and margins."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymoo.core import problem as problems
from pymoo.core import variable as variables
from pymoo.core.individual import default_config
from pymoo.problems.multi.zdt import ZDT5

import bism
from bism.adapters import GRID_STEPS, integer_space
from bism.constrained import Constrained
from bism.problem import Problem

EQUALITY_TOLERANCE = default_config()["cv_eq"]["eps"]


def as_problem(problem: Any) -> Problem:
    """The problem's objectives are minimized, and its constraints come from the same call."""
    space = space_of(problem)
    looped = isinstance(problem.elementwise_runner, problems.LoopedElementwiseEvaluation)
    named = isinstance(space, dict)
    return Problem(
        partial(_evaluate, problem),
        space,
        "minimize" if problem.n_obj == 1 else ("minimize",) * problem.n_obj,
        name=problem.name(),
        vectorized=not (named or (problem.elementwise and looped)),
        noisy=False,
    )


def space_of(problem: Any) -> Any:
    if not isinstance(problem, problems.Problem):
        raise TypeError(f"problem must be a pymoo Problem, not {problem!r}")
    if getattr(problem, "vars", None) is not None:
        return {name: _variable(name, variable) for name, variable in problem.vars.items()}
    lows = 0 if problem.xl is None else problem.xl
    highs = 1 if problem.xu is None else problem.xu
    kind, binary = _kind(problem), np.all(lows == 0) and np.all(highs == 1)
    if kind in "iu" and (problem.has_bounds() or binary):
        return integer_space(*(np.broadcast_to(bound, problem.n_var) for bound in (lows, highs)))
    if kind == "b" and binary:
        return problem.n_var
    raise ValueError(
        "problem must be binary (vtype=bool, with xl=0 and xu=1), have integer variables "
        "(vtype=int, with xl and xu), or give vars, where a Real is searched on a grid"
    )


def for_pymoo(problem: Any, points: Any) -> Any:
    """Bits become plain integers for a problem that has asked for those."""
    return (
        np.array(points, int)
        if isinstance(points, np.ndarray) and _kind(problem) != "b"
        else points
    )


def margins_of(outputs: Mapping[str, Any]) -> NDArray[np.float64]:
    """pymoo's constraints hold at G <= 0 and H = 0, and ours at >= 0."""
    margins = [outputs["F"][..., :0]]
    if "G" in outputs:
        margins.append(-outputs["G"])
    if "H" in outputs:
        margins.append(EQUALITY_TOLERANCE - np.abs(outputs["H"]))
    return np.concatenate(margins, axis=-1)


def values_of(outputs: Mapping[str, Any]) -> Any:
    margins = margins_of(outputs)
    return Constrained(outputs["F"], margins) if margins.size else outputs["F"]


def _evaluate(problem: Any, points: Any) -> Any:
    # pymoo's constraint wrappers need all three asked for, as its own evaluator does.
    evaluate = partial(problem.evaluate, return_values_of=list("FGH"), return_as_dictionary=True)
    if not isinstance(points, dict):
        return values_of(evaluate(for_pymoo(problem, points)))
    outputs = evaluate(np.array([points], object))
    return values_of({name: outputs[name][0] for name in "FGH" if name in outputs})


def _kind(problem: Any) -> str:
    binary = problem.vtype is None or isinstance(problem, ZDT5)  # which inherits vtype=float
    return np.dtype(bool if binary else problem.vtype).kind


def _variable(name: str, variable: Any) -> Any:
    if isinstance(variable, variables.Binary):
        return bool
    if isinstance(variable, variables.Choice) and variable.options is not None:
        return bism.Choice(list(variable.options))
    if not isinstance(variable, variables.Integer | variables.Real):
        raise TypeError(f"variable {name!r} must be a Binary, Integer, Real or Choice with options")
    low, high = variable.bounds
    if low is None or high is None or not -np.inf < low <= high < np.inf:
        raise ValueError(f"variable {name!r} needs finite bounds in order, not {variable.bounds}")
    if isinstance(variable, variables.Integer):
        return range(math.ceil(low), math.floor(high) + 1)
    return np.unique(np.linspace(low, high, GRID_STEPS + 1))
