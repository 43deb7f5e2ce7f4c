"""A whole run in one call."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, Unpack

from bism.checks import check_choice
from bism.engine.result import Result
from bism.engine.settings import KEYWORDS, Options
from bism.problem import Direction, Function, Problem
from bism.spaces import SpaceLike

# Each method's class, as "module:name", so that a run imports only its own.
METHODS = {
    "hybrid": "bism.methods.hybrid:Hybrid",
    "bism": "bism.methods.bism:BISM",
    "hboa": "bism.methods.hboa:HBOA",
}


class MethodOptions(Options, total=False):
    """The shared keywords and the commonest of the methods' own. Any other is passed on too."""

    population_size: int | None
    alpha: float
    rebuild_every: int
    n_clusters: int


def maximize(
    function: Function,
    n_bits: SpaceLike,
    *,
    method: str = "hybrid",
    **options: Unpack[MethodOptions],
) -> Result:
    """Searches for the point with the largest value of `function`.

    `n_bits` is the length of a bit string, or a space such as a dict of named variables.

    >>> bism.maximize(lambda x: x.sum(), 50, target=50).fitness
    50.0

    `method` is "hybrid", "bism" or "hboa". With no `max_evaluations` or `max_seconds`, the run
    ends when it stalls. `Options` lists the keywords.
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
    """As `maximize`, for the smallest value."""
    result: Result = run_method(METHODS, method, function, n_bits, "minimize", options)
    return result


def solve(problem: Problem, *, method: str = "hybrid", **options: Unpack[MethodOptions]) -> Result:
    """As `maximize`, for a problem that knows its size, its direction and its target.

    It is a `Problem`, or a binary problem of pymoo or ioh.
    """
    result: Result = solve_with(METHODS, method, problem, options)
    return result


def method_class(methods: Mapping[str, str], method: str) -> Any:
    module, name = methods[check_choice("method", method, methods)].split(":")
    return getattr(import_module(module), name)


def run_method(
    methods: Mapping[str, str],
    method: str,
    function: Function,
    n_bits: SpaceLike,
    direction: Direction | Sequence[Direction],
    options: Mapping[str, Any],
) -> Any:
    shared = {name: value for name, value in options.items() if name in KEYWORDS}
    own = {name: value for name, value in options.items() if name not in shared}
    if method == "hybrid" and (names := own.keys() & MethodOptions.__annotations__):
        others = " or ".join(repr(other) for other in methods if other != method)
        raise TypeError(f"{min(names)} is no setting of the hybrid; for it, pass method={others}")
    return method_class(methods, method)(n_bits, direction=direction, **own).run(function, **shared)


def solve_with(
    methods: Mapping[str, str], method: str, problem: Problem, options: Mapping[str, Any]
) -> Any:
    if not isinstance(problem, Problem):
        from bism.adapters import as_problem

        problem = as_problem(problem)
    return run_method(methods, method, problem, problem.space, problem.direction, options)
