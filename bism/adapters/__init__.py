"""Bridges to pymoo, Optuna, ioh and scikit-learn. Each module imports its own library."""

from collections.abc import Collection, Mapping
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bism.problem import Problem
from bism.spaces import integers

# The host library calls the function and ends the run, so these would have no effect.
RUN_KEYWORDS = frozenset(
    {"workers", "executor", "on_error", "evaluation_timeout", "checkpoint", "verify_checkpoint"}
    | {"callback", "progress", "vectorized", "constraints", "max_evaluations", "max_seconds"}
)
# A real number is searched in this many equal steps. A power of two puts the middle on the grid.
GRID_STEPS = 4096


def as_problem(problem: object) -> Problem:
    """A `Problem` for a discrete problem of pymoo or ioh. `solve` calls this by itself."""
    if isinstance(problem, Problem):
        return problem
    libraries = {base.__module__.partition(".")[0] for base in type(problem).__mro__}
    for library in sorted(libraries & {"pymoo", "ioh"}):
        converted: Problem = import_module(f"bism.adapters.{library}").as_problem(problem)
        return converted
    raise TypeError(
        f"problem must be a bism.Problem, or a discrete problem of pymoo or ioh, not {problem!r}"
    )


def refuse_keywords(settings: Mapping[str, Any], refused: Collection[str], host: str) -> None:
    for name in settings:
        if name in refused:
            raise TypeError(f"{name} is not taken here, because {host} runs the evaluations")


def integer_space(lows: ArrayLike, highs: ArrayLike) -> Any:
    """The arrays of whole numbers within these bounds, or bits if they are 0 and 1."""
    lows, highs = np.ceil(lows), np.floor(highs)
    if not np.isfinite([lows, highs]).all():
        raise ValueError("problem must have finite bounds on its integer variables")
    if np.all(lows == 0) and np.all(highs == 1):
        return len(lows)
    return integers(lows.astype(np.int64), highs.astype(np.int64))
