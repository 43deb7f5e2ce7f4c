"""Results as strict JSON, which has no infinities or NaN: those are written as strings."""

import base64
import json
import math
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bism.engine.evaluations import Evaluations
from bism.files import replace_text
from bism.spaces import Space
from bism.strings import Packed

FORMAT_VERSION = 2
MOST_ARRAY_BYTES = 2**31  # more than any run keeps; a damaged file must not fill the memory
_NOT_FINITE = ("Infinity", "-Infinity", "NaN")
_NUMERIC = ("fitness", "front", "stderr", "history")  # elsewhere "NaN" may be the user's text


def write_result(path: str | os.PathLike[str], kind: str, fields: dict[str, Any]) -> None:
    document = {"format": kind, "version": FORMAT_VERSION} | strict_json(fields)
    replace_text(path, json.dumps(document, allow_nan=False) + "\n")


def read_result(path: str | os.PathLike[str], kind: str) -> dict[str, Any]:
    name = repr(os.fspath(path))
    try:
        document = json.loads(Path(path).read_bytes())
        found, version = document["format"], int(document["version"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{name} is not a saved result") from error
    if found != kind:
        raise ValueError(f"{name} holds a {found}, not a {kind}")
    if version > FORMAT_VERSION:
        raise ValueError(f"{name} has format {version}, which needs a later release")
    return {key: _decoded(value) if key in _NUMERIC else value for key, value in document.items()}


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


def array_to_json(array: NDArray[Any]) -> dict[str, Any]:
    data = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
    return {"shape": list(array.shape), "data": data}


def _array_from_json(saved: dict[str, Any], dtype: DTypeLike) -> NDArray[Any]:
    size = math.prod(map(int, saved["shape"])) * np.dtype(dtype).itemsize
    if not 0 <= size <= MOST_ARRAY_BYTES:
        raise ValueError(f"an array has the shape {saved['shape']}")
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.b64decode(saved["data"]), size + 1)
    except zlib.error as error:
        raise ValueError(error) from error
    if not inflater.eof:
        raise ValueError("an array's data does not end where it should")
    return np.frombuffer(data, dtype).reshape(saved["shape"]).copy()


def strings_from_json(saved: dict[str, Any], space: Space) -> Packed:
    strings = _array_from_json(saved, np.uint64)
    if strings.shape[1:] != (space.variables.n_words,) or (
        not space.is_bits and not np.array_equal(space.variables.points_of(strings), strings)
    ):
        raise ValueError("the strings are not points of the space")
    return strings


def evaluations_to_json(rows: Evaluations) -> dict[str, Any]:
    return {
        "strings": array_to_json(rows.strings),
        "values": array_to_json(rows.values),
        "feasible": array_to_json(rows.feasible),
        "steps": array_to_json(np.diff(rows.numbers, prepend=0)),
        "total": rows.total,
    }


def evaluations_from_json(saved: dict[str, Any], space: Space, n_objectives: int) -> Evaluations:
    strings = strings_from_json(saved["strings"], space)
    return Evaluations(
        strings,
        _array_from_json(saved["values"], np.float64).reshape(len(strings), n_objectives),
        _array_from_json(saved["feasible"], np.uint8).reshape(len(strings)) != 0,
        _array_from_json(saved["steps"], np.int64).reshape(len(strings)).cumsum(),
        int(saved["total"]),
    )
