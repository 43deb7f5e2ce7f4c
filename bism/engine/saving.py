"""Results as strict JSON, which has no infinities or NaN: those are written as strings."""

import json
import math
import os
from pathlib import Path
from typing import Any

from bism.files import replace_text

FORMAT_VERSION = 1
_NOT_FINITE = ("Infinity", "-Infinity", "NaN")


def write_result(path: str | os.PathLike[str], kind: str, fields: dict[str, Any]) -> None:
    document = {"format": kind, "version": FORMAT_VERSION} | strict_json(fields)
    replace_text(path, json.dumps(document, allow_nan=False) + "\n")


def read_result(path: str | os.PathLike[str], kind: str) -> dict[str, Any]:
    name = repr(os.fspath(path))
    try:
        document = json.loads(Path(path).read_bytes())
        found, version = document["format"], int(document["version"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{name} is not a saved result") from error
    if found != kind:
        raise ValueError(f"{name} holds a {found}, not a {kind}")
    if version > FORMAT_VERSION:
        raise ValueError(f"{name} has format {version}, which needs a later release")
    return {name: _decoded(value) for name, value in document.items()}


def strict_json(value: Any) -> Any:
    """The same lists and dicts, with strings for the floats that JSON lacks."""
    if isinstance(value, dict):
        return {name: strict_json(item) for name, item in value.items()}
    if isinstance(value, list):
        return [strict_json(item) for item in value]
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    return float(value) if isinstance(value, str) and value in _NOT_FINITE else value
