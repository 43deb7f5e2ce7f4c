"""Bridges to pymoo, Optuna, ioh and scikit-learn. Each module imports its own library."""

from collections.abc import Collection, Mapping
from importlib import import_module
from typing import Any

from bism.problem import Problem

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


def costly_by_default(method: str) -> dict[str, Any]:
    """For hosts whose functions train a model or the like. Only the hybrid has the keyword."""
    return {"costly": True} if method == "hybrid" else {}
