"""Checks of arguments, with errors that name the argument. Importing this loads no numpy."""

import math
import os
from collections.abc import Callable, Collection, Sequence
from numbers import Real
from typing import Any, TypeAlias, TypeVar

MAX_BITS = 1_000_000

Choice = TypeVar("Choice", bound=str)
Functions: TypeAlias = Callable[[Any], Any] | Sequence[Callable[[Any], Any]]


def _scalar(value: Any) -> object:
    """The Python number in a numpy scalar, or in an array with no axes."""
    return value.item() if getattr(value, "shape", None) == () else value


def check_int(name: str, value: object, low: int, high: int | None = None) -> int:
    """A whole number within bounds. A whole float such as 1e6 counts."""
    number: Any = value
    if type(number) is not int:
        number = _scalar(value)
        if not isinstance(number, Real) or isinstance(number, bool) or number % 1 != 0:
            raise TypeError(f"{name} must be an integer, not {value!r}")
        number = int(number)  # type: ignore[call-overload]
    if number < low or (high is not None and number > high):
        bounds = f"at least {low}" if high is None else f"between {low} and {high:,}"
        raise ValueError(f"{name} must be {bounds}, not {number}")
    return number  # type: ignore[no-any-return]


def check_real(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    number: Any = value
    if type(number) is not float:
        number = _scalar(value)
        if not isinstance(number, Real) or isinstance(number, bool):
            raise TypeError(f"{name} must be a number, not {value!r}")
        number = float(number)
    if not low <= number <= high:
        raise ValueError(f"{name} must be between {low:g} and {high:g}, not {number:g}")
    return float(number)


def check_flag(name: str, value: object) -> bool:
    if not isinstance(_scalar(value), bool):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_choice(name: str, value: Choice, choices: Collection[str]) -> Choice:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def check_callable(name: str, value: Any) -> Callable[..., Any]:
    if not callable(value):
        raise TypeError(f"{name} must be callable, not {value!r}")
    return value  # type: ignore[no-any-return]


def check_functions(name: str, value: Any) -> Functions | None:
    """One function, a tuple of several, or None for an empty list."""
    if not isinstance(value, list | tuple):
        return check_callable(name, value)
    return tuple(check_callable(f"{name}[{i}]", each) for i, each in enumerate(value)) or None


def check_seconds(name: str, value: object) -> float:
    if (seconds := check_real(name, value)) <= 0:
        raise ValueError(f"{name} must be above 0, not {value}")
    return seconds


def check_path(name: str, value: object) -> str:
    """As an absolute path, so that a later change of folder does not move the file."""
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise TypeError(f"{name} must be the path of a file, not {value!r}")
    return os.path.realpath(os.path.expanduser(os.fsdecode(value)))


def check_executor(name: str, value: object) -> object:
    if isinstance(value, type) or not hasattr(value, "submit"):
        raise TypeError(
            f"{name} must be a concurrent.futures.Executor or a Dask Client, not {value!r}"
        )
    return value


def check_seed(name: str, value: object) -> object:
    from numpy.random import Generator

    return value if isinstance(value, Generator) else check_int(name, value, 0)


def check_dtype(name: str, value: Any) -> object:
    import numpy as np

    try:
        dtype = np.dtype(value)
    except TypeError as error:
        raise TypeError(f"{name} must be a numpy data type, not {value!r}") from error
    if dtype.kind not in "biuf":
        raise TypeError(f"{name} must be bool, an integer type or a float type, not {dtype}")
    return dtype


def check_target(name: str, value: Any) -> object:
    """As an array of points."""
    import numpy as np

    try:
        points = np.array(value, np.float64, ndmin=2)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be a number or an array of points, not {value!r}") from error
    if isinstance(value, str) or points.ndim > 2 or not points.size or np.isnan(points).any():
        raise ValueError(f"{name} must be a number or an array of points, not {value!r}")
    return points


def check_n_bits(n_bits: object) -> int:
    return check_int("n_bits", n_bits, 1, MAX_BITS)
