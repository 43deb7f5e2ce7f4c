"""Any value as JSON that is the same in every process, and back as far as that is possible."""

import math
import re
import zlib
from collections.abc import Set
from enum import Enum
from types import CodeType
from typing import Any

import numpy as np

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_SIMPLE = (bool, int, float, str, tuple, type(None))


class Described(str):
    """Stands for a value that JSON cannot hold, in a space that was read from a file."""

    __slots__ = ()


def plain(value: Any) -> Any:
    """A numpy number or text as Python's."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def to_json(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, Described | Enum):
        return {"object": str(value)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if type(value) is list:
        return [to_json(item) for item in value]
    if type(value) is tuple:
        return {"tuple": [to_json(item) for item in value]}
    if type(value) is dict:
        return {"dict": [[to_json(key), to_json(item)] for key, item in value.items()]}
    return {"object": _describe(value)}


def from_json(data: Any) -> Any:
    match data:
        case list():
            return [from_json(item) for item in data]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(from_json(items))
        case {"dict": pairs}:
            return dict(from_json(pairs))
        case {"object": text}:
            return Described(text)
    return data


def label(value: Any) -> str:
    """The value as text, for a name or a table."""
    return str(from_json(to_json(value)))


def _describe(value: Any) -> str:
    if isinstance(value, Set):  # its own order differs between processes
        return "{" + ", ".join(sorted(map(label, value))) + "}"
    if isinstance(value, np.ndarray):
        return f"array({label(value.tolist())})"
    if getattr(value, "__name__", None) == "<lambda>":
        return f"<lambda {_digest(_lambda_text(value))}>"
    if isinstance(name := getattr(value, "__qualname__", None), str):
        return name
    if repr(value) == object.__repr__(value):
        # By convention, names with an underscore at either end hold state and not settings.
        settings = [
            f"{name}={_digest(label(item)) if isinstance(item, str | tuple) else item}"
            for name, item in getattr(value, "__dict__", {}).items()
            if name == name.strip("_") and isinstance(item, _SIMPLE)
        ]
        return f"{type(value).__qualname__}({', '.join(settings)})"
    return _ADDRESS.sub("", repr(value))


def _digest(text: str) -> str:
    """Tells texts apart without putting one in a file, since it may be a password."""
    return f"#{zlib.crc32(text.encode(errors='replace')):08x}"


def _lambda_text(function: Any) -> str:
    code = function.__code__
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    constants = [item for item in code.co_consts if not isinstance(item, CodeType)]
    settings = [item for item in (*held, function.__defaults__) if isinstance(item, _SIMPLE)]
    return label([code.co_code.hex(), code.co_names, constants, settings])
