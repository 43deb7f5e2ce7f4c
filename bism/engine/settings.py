"""The keywords that every method shares."""

import os
import sys
from collections.abc import Callable
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bism.checks import check_callable, check_choice, check_flag, check_int, check_real
from bism.problem import Function
from bism.seeds import Seed


class Options(TypedDict, total=False):
    """Keywords of `maximize`, `minimize`, `solve`, `run` and every optimizer's constructor."""

    seed: Seed
    target: ArrayLike | None
    max_evaluations: int | None
    max_seconds: float | None
    patience: int | None
    vectorized: bool
    constraints: Function | None
    initial: ArrayLike | None
    noisy: bool
    dtype: DTypeLike
    workers: int | None
    executor: Any
    on_error: Literal["raise", "skip"]
    evaluation_timeout: float | None
    batch_size: int | None
    n_threads: int | None
    checkpoint: str | os.PathLike[str] | None
    verify_checkpoint: bool
    callback: Callable[[Any], object] | None
    progress: bool


DEFAULTS: Options = {
    **dict.fromkeys(Options.__annotations__),  # type: ignore[typeddict-item]
    "vectorized": False,
    "noisy": False,
    "dtype": np.dtype(np.bool_),
    "on_error": "raise",
    "verify_checkpoint": True,
    "progress": False,
}

# These fix the sequence of strings, so they cannot change once it has begun.
STEERING = ("seed", "initial", "noisy", "batch_size")
# These describe the problem, so one call to `run` sets them for later calls too.
LASTING = (*STEERING, "constraints", "vectorized", "dtype", "n_threads")

_WHOLE_RANGES = {
    "max_evaluations": (1, sys.maxsize),
    "patience": (1, sys.maxsize),
    "workers": (1, 4096),
    "batch_size": (1, 65_536),
    "n_threads": (1, 4096),
}


def checked(options: Options) -> Options:
    """The same keywords with plain values, or an error that names the one at fault."""
    return {name: _check(name, value) for name, value in options.items()}  # type: ignore[return-value]


def check_together(options: Options) -> None:
    for name in ("workers", "evaluation_timeout"):
        if options["executor"] is not None and options.get(name) is not None:
            raise ValueError(f"{name} is for local workers, so it cannot be given with executor")


def _check(name: str, value: Any) -> Any:
    if name not in DEFAULTS:
        raise TypeError(f"unexpected keyword argument {name!r}")
    if value is None and DEFAULTS.get(name) is None:
        return None
    if name in _WHOLE_RANGES:
        return check_int(name, value, *_WHOLE_RANGES[name])
    match name:
        case "seed" if not isinstance(value, np.random.Generator):
            return check_int(name, value, 0)
        case "max_seconds" | "evaluation_timeout":
            if check_real(name, value) <= 0:
                raise ValueError(f"{name} must be above 0, not {value}")
            return float(value)
        case "vectorized" | "noisy" | "progress" | "verify_checkpoint":
            return check_flag(name, value)
        case "constraints" | "callback":
            check_callable(name, value)
        case "on_error":
            check_choice(name, value, ("raise", "skip"))
        case "executor" if isinstance(value, type) or not hasattr(value, "submit"):
            raise TypeError(
                f"executor must be a concurrent.futures.Executor or a Dask Client, not {value!r}"
            )
        case "checkpoint":
            if not isinstance(value, str | os.PathLike) or not os.fspath(value):
                raise TypeError(f"checkpoint must be the path of a file, not {value!r}")
        case "dtype":
            return _check_dtype(value)
        case "target":
            return _check_target(value)
    return value


def _check_dtype(value: DTypeLike) -> np.dtype[Any]:
    try:
        dtype = np.dtype(value)
    except TypeError as error:
        raise TypeError(f"dtype must be a numpy data type, not {value!r}") from error
    if dtype.kind not in "biuf":
        raise TypeError(f"dtype must be bool, an integer type or a float type, not {dtype}")
    return dtype


def _check_target(value: ArrayLike) -> ArrayLike:
    """As an array of points."""
    try:
        points = np.array(value, np.float64, ndmin=2)
    except (TypeError, ValueError) as error:
        raise TypeError(f"target must be a number or an array of points, not {value!r}") from error
    if isinstance(value, str) or points.ndim > 2 or not points.size or np.isnan(points).any():
        raise ValueError(f"target must be a number or an array of points, not {value!r}")
    return points
