"""A whole run in one call."""

from collections.abc import Sequence
from typing import Unpack

from bism.api import MethodOptions, run_method, solve_with
from bism.problem import Direction, Function, Problem
from bism.spaces import SpaceLike
from mohboa.result import Result

METHODS = {"hybrid": "mohboa.hybrid:Hybrid", "mohboa": "mohboa.clustered:MOHBOA"}


def optimize(
    function: Function,
    n_bits: SpaceLike,
    directions: Sequence[Direction],
    *,
    method: str = "hybrid",
    **options: Unpack[MethodOptions],
) -> Result:
    """Searches for the Pareto front of `function`, which returns one value per objective.

    `directions` holds "maximize" or "minimize" for each, and values keep their own signs.
    `method` is "hybrid" or "mohboa". The keywords are those of `bism.maximize`; `target` is an
    array of points, reached when the front equals or dominates each.
    """
    result: Result = run_method(METHODS, method, function, n_bits, directions, options)
    return result


def maximize(
    function: Function,
    n_bits: SpaceLike,
    *,
    method: str = "hybrid",
    **options: Unpack[MethodOptions],
) -> Result:
    """As `optimize`, with every objective maximized.

    >>> len(mohboa.maximize(lambda x: (x.sum(), (~x).sum()), 10).front)
    11
    """
    result: Result = run_method(METHODS, method, function, n_bits, "maximize", options)
    return result


def minimize(
    function: Function,
    n_bits: SpaceLike,
    *,
    method: str = "hybrid",
    **options: Unpack[MethodOptions],
) -> Result:
    """As `optimize`, with every objective minimized."""
    result: Result = run_method(METHODS, method, function, n_bits, "minimize", options)
    return result


def solve(problem: Problem, *, method: str = "hybrid", **options: Unpack[MethodOptions]) -> Result:
    """As `optimize`, for a problem that knows its size, its directions and its target."""
    result: Result = solve_with(METHODS, method, problem, options)
    return result
