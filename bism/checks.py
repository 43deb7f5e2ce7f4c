"""Checks of arguments, with errors that name the argument."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any, TypeVar

import numpy as np

MAX_BITS = 1_000_000

_FLAGS = (bool, np.bool_)

Choice = TypeVar("Choice", bound=str)


def _scalar(value: object) -> object:
    is_numpy = isinstance(value, np.generic | np.ndarray)
    return np.asarray(value).item() if is_numpy and not np.ndim(value) else value  # type: ignore[arg-type]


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
    if not isinstance(value, _FLAGS):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_choice(name: str, value: Choice, choices: Collection[str]) -> Choice:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def check_callable(name: str, value: object) -> None:
    if not callable(value):
        raise TypeError(f"{name} must be callable, not {value!r}")


def check_n_bits(n_bits: object) -> int:
    return check_int("n_bits", n_bits, 1, MAX_BITS)
