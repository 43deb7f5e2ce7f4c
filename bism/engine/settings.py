"""The keywords that every method shares, each declared once.

The calls, the checkpoint and the command line all read `KEYWORDS`. Importing this loads no numpy,
so that a command's help comes at once.
"""

import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, TypedDict

from bism import checks

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from bism.seeds import Seed

MOST_WORKERS = 4096
MOST_OUT = 65_536  # strings that the hybrid has out at once


class Keyword(NamedTuple):
    """`check(name, value)` gives the plain value, or an error that names the keyword."""

    help: str
    check: Callable[[str, Any], Any]
    # How a command takes it: N a whole number, S seconds, X a number, "flag" as --name, "switch"
    # as --name and --no-name, a tuple of choices, or else text with this placeholder.
    form: str | tuple[str, ...]
    # Its place in a command's help. A bisection, which makes many runs, takes none of "one run".
    group: Literal["problem", "limits", "evaluation", "one run"]
    default: Any = None
    steers: bool = False  # it fixes the sequence of strings: it lasts, and a checkpoint records it
    lasts: bool = False  # it describes the problem, so one call of `run` sets it for later calls


def _count(name: str, value: object, most: int = sys.maxsize) -> int:
    return checks.check_int(name, value, 1, most)


def _later(name: str, value: object) -> object:
    """For points, which the optimizer checks against its space."""
    return value


def _on_error(name: str, value: str) -> str:
    return checks.check_choice(name, value, ("raise", "skip"))


_flag, _function, _seconds = checks.check_flag, checks.check_callable, checks.check_seconds
_workers, _batch = partial(_count, most=MOST_WORKERS), partial(_count, most=MOST_OUT)
_CODE = "FILE.py:NAME"


# fmt: off
class Options(TypedDict, total=False):
    """Keywords of `maximize`, `minimize`, `solve`, `run` and every optimizer's constructor."""

    target: Annotated["ArrayLike | None", Keyword(
        "the value to stop at", checks.check_target, "X", "problem")]
    vectorized: Annotated[bool, Keyword(
        "the function and the constraints take many points at once", _flag, "flag", "problem",
        default=False, lasts=True)]
    constraints: Annotated["checks.Functions | None", Keyword(
        "a cheap function; feasible where all its values are >= 0", checks.check_functions, _CODE,
        "problem", lasts=True)]

    max_evaluations: Annotated[int | None, Keyword("the budget", _count, "N", "limits")]
    max_seconds: Annotated[float | None, Keyword("the time limit", _seconds, "S", "limits")]
    patience: Annotated[int | None, Keyword(
        "stop after this many evaluations without a gain", _count, "N", "limits")]

    seed: Annotated["Seed", Keyword(
        "repeats an earlier run; by default one is drawn, and printed", checks.check_seed, "N",
        "evaluation", steers=True)]
    initial: Annotated[Any, Keyword(
        "a table of points to evaluate first", _later, "FILE", "evaluation", steers=True)]
    noisy: Annotated[bool | None, Keyword(
        "values vary between calls (default: found out by a few repeats)", _flag, "switch",
        "evaluation", steers=True)]
    dtype: Annotated["DTypeLike | None", Keyword(
        "of the strings that the function gets (default: bits that count as 0 and 1)",
        checks.check_dtype, "TYPE", "evaluation", lasts=True)]
    on_error: Annotated[Literal["raise", "skip"], Keyword(
        "what an exception in the function does (default: raise)", _on_error, ("raise", "skip"),
        "evaluation", default="raise")]
    n_threads: Annotated[int | None, Keyword(
        "threads for the kernels", _workers, "N", "evaluation", lasts=True)]

    costly: Annotated[bool | None, Keyword(
        "the hybrid thinks longer to save evaluations (default: if the budget is small)", _flag,
        "switch", "one run", steers=True)]
    known: Annotated[Any, Keyword(
        "a table of earlier evaluations to learn from", _later, "FILE", "one run")]
    workers: Annotated[int | None, Keyword(
        "evaluate in this many processes", _workers, "N", "one run")]
    executor: Annotated[Any, Keyword(
        "evaluate on this Executor or Dask Client", checks.check_executor, _CODE, "one run")]
    evaluation_timeout: Annotated[float | None, Keyword(
        "seconds after which a worker's evaluation fails", _seconds, "S", "one run")]
    batch_size: Annotated[int | None, Keyword(
        "how many points the hybrid has out at once", _batch, "N", "one run", steers=True)]
    checkpoint: Annotated[str | os.PathLike[str] | None, Keyword(
        "keeps the run; the same command resumes it", checks.check_path, "FILE", "one run")]
    verify_checkpoint: Annotated[bool, Keyword(
        "on resuming, check the function against stored values (default)", _flag, "switch",
        "one run", default=True)]
    callback: Annotated[Callable[[Any], object] | None, Keyword(
        "gets the result so far, and returns True to stop", _function, _CODE, "one run")]
    progress: Annotated[bool, Keyword(
        "a bar on standard error (default: on a terminal)", _flag, "switch", "one run",
        default=False)]
# fmt: on


KEYWORDS: Mapping[str, Keyword] = MappingProxyType(
    {name: hint.__metadata__[0] for name, hint in Options.__annotations__.items()}
)
DEFAULTS: Options = {name: keyword.default for name, keyword in KEYWORDS.items()}  # type: ignore[assignment]
STEERING = tuple(name for name, keyword in KEYWORDS.items() if keyword.steers)
LASTING = tuple(name for name, keyword in KEYWORDS.items() if keyword.steers or keyword.lasts)


class Limits(NamedTuple):
    """When a run stops. By default, never."""

    max_evaluations: int = sys.maxsize
    patience: int = sys.maxsize
    target: Any = None  # an array of points, in the user's own signs
    max_seconds: float | None = None


def checked(options: Options) -> Options:
    """The same keywords with plain values, or an error that names the one at fault."""
    plain = {}
    for name, value in options.items():
        if (keyword := KEYWORDS.get(name)) is None:
            raise TypeError(f"unexpected keyword argument {name!r}")
        left_out = value is None and keyword.default is None
        plain[name] = None if left_out else keyword.check(name, value)
    return plain  # type: ignore[return-value]


def check_together(options: Options) -> None:
    for name in ("workers", "evaluation_timeout"):
        if options["executor"] is not None and options.get(name) is not None:
            raise ValueError(f"{name} is for local workers, so it cannot be given with executor")
