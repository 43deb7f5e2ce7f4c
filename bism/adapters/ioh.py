"""IOHexperimenter's problems with integer variables."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bism.adapters import integer_space
from bism.extras import needs_extra
from bism.problem import Problem

with needs_extra("ioh"):
    import ioh


def as_problem(problem: Any) -> Problem:
    """Every evaluation goes through the ioh object, so its state and its logger see them all."""
    if not isinstance(problem, ioh.problem.IntegerSingleObjective):
        raise TypeError(f"problem must have integer variables, unlike {problem!r}")
    about = problem.meta_data
    return Problem(
        partial(_evaluate, problem),
        integer_space(problem.bounds.lb, problem.bounds.ub),
        "maximize" if about.optimization_type.name == "MAX" else "minimize",
        target=_optimum(problem),
        name=about.name,
        noisy=False,
    )


def _evaluate(problem: Any, point: NDArray[Any]) -> Any:
    return problem(np.asarray(point, np.int32))


def _optimum(problem: Any) -> float | None:
    """In two cases ioh 0.4 states an optimum below the true one, which would end a run early."""
    about = problem.meta_data
    understated = (isinstance(problem, ioh.problem.MIS) and about.instance > 1) or (
        isinstance(problem, ioh.problem.ConcatenatedTrap) and about.n_variables % 5
    )
    optimum: float = problem.optimum.y
    return optimum if math.isfinite(optimum) and not understated else None
