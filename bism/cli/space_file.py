"""Reads a space from a TOML file."""

import math
import tomllib
from fractions import Fraction
from typing import Any

import numpy as np

from bism.spaces import Array, Choice, Ordered, Space, Subset, as_space

MAX_BYTES = 10_000_000
MAX_STEPS = 100_000
GRID_DIGITS = 14  # a logarithmic grid is rounded, so that 0.001 is not 0.0009999999999999998

# Each kind of table, by the key that marks it, with the other keys that it may have.
_KEYS = {
    "choice": {"shape"},
    "ordered": {"shape"},
    "subset": {"size"},
    "from": {"to", "step", "steps", "log", "shape"},
}


def read_space(path: str) -> Space:
    """A faulty file raises a ValueError that names it, and the line or the variable."""
    with open(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"more than the limit of {MAX_BYTES:,} bytes")
        entries = tomllib.loads(content.decode("utf-8-sig"))
        return as_space({name: _variable(name, entry) for name, entry in entries.items()})
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        example = 'a line is like level = ["-O1", "-O2"]'
        raise ValueError(f"{path}: not valid TOML: {error}; {example}") from None
    except RecursionError:
        raise ValueError(f"{path}: lists or tables are nested too deeply") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def _variable(name: str, entry: Any) -> Any:
    where = f"variable {name!r}"
    if not isinstance(entry, dict):
        return _values(entry, where)
    kind = next((key for key in _KEYS if key in entry), None)
    if kind is None:
        raise ValueError(
            f"{where} needs one of the keys {', '.join(_KEYS)}; variables stand at the top of "
            "the file, in no [section], and a name with a dot needs quotes"
        )
    if unknown := entry.keys() - _KEYS[kind] - {kind}:
        allowed = ", ".join(sorted(_KEYS[kind]))
        raise ValueError(f"{where} has the key {min(unknown)!r}, but {kind} goes with {allowed}")
    if kind == "subset":
        return Subset(_values(entry[kind], where), _size(entry.get("size"), where))
    if kind == "from":
        values = _span(entry, where)
    else:
        values = (Choice if kind == "choice" else Ordered)(_values(entry[kind], where))
    return Array(values, entry["shape"]) if "shape" in entry else values


def _values(entry: Any, where: str) -> list[Any]:
    """A value that is itself a list stands for several arguments."""
    if not isinstance(entry, list):
        raise ValueError(f"{where} must be a list in [ ], even of one value, not {entry!r:.60}")
    for value in entry:
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, str | int | float) or "\0" in str(item):
                raise ValueError(f"{where} may hold text, numbers and bools, not {item!r:.60}")
    return entry


def _size(entry: Any, where: str) -> Any:
    if isinstance(entry, dict) and entry.keys() == {"from", "to"}:
        return _span(entry, f"the size of {where}")
    if isinstance(entry, dict | list):
        raise ValueError(f"the size of {where} must be like 2 or {{ from = 1, to = 3 }}")
    return entry


def _span(entry: dict[str, Any], where: str) -> Any:
    """Both ends are included."""
    if "to" not in entry:
        raise ValueError(f"{where} has `from` but no `to`")
    low, high, step = entry["from"], entry["to"], entry.get("step", 1)
    steps, log = entry.get("steps"), entry.get("log", False)
    for key, value in (("from", low), ("to", high), ("step", step)):
        if type(value) not in (int, float) or not abs(value) < 1e300:
            raise ValueError(f"{where} needs a finite number for `{key}`, not {value!r:.60}")
    if low > high or step <= 0:
        raise ValueError(f"{where} must go up: `from` at most `to`, and `step` above 0")
    if not isinstance(log, bool) or (log and (steps is None or low <= 0)):
        raise ValueError(f"{where}: `log` is true or false, and true needs `steps` and `from` > 0")
    whole = type(low) is type(high) is type(step) is int
    if steps is None and whole:
        return range(low, high + 1, step)
    if (steps is None) != ("step" in entry):
        raise ValueError(
            f"{where} needs either `steps`, the number of values, or `step`, their gap"
        )
    # As the decimals that were written, so that three steps of 0.1 are 0.3.
    start, end, gap = (Fraction(repr(number)) for number in (low, high, step))
    count = math.floor((end - start) / gap) + 1 if steps is None else steps
    if type(count) is not int or not 1 + (steps is not None) <= count <= MAX_STEPS:
        raise ValueError(f"{where} must have from 2 to {MAX_STEPS:,} steps, not {count!r:.60}")
    if log:
        inner = np.geomspace(float(low), float(high), count)[1:-1]
        grid = [float(low), *(float(f"{value:.{GRID_DIGITS}g}") for value in inner), float(high)]
    else:
        gap = gap if steps is None else (end - start) / (count - 1)
        grid = [float(start + i * gap) for i in range(count)]
    return list(map(int, grid)) if whole and all(value.is_integer() for value in grid) else grid
