"""The values that one variable may take, and the index of each."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bism.spaces import descriptions
from bism.spaces.descriptions import Described, label, plain
from bism.spaces.kinds import MAX_LISTED, Choice, Ordered

MAX_RANGE = 2**62
MAX_UNORDERED = 65_536  # the search may try each of them in turn
ROUNDING = 1e-12  # relative: a float that was worked out in another way is still that value
TABLE_ROUNDING = 1e-5  # a spreadsheet may save only six digits
_INT64 = range(-(2**63), 2**63)


class Domain:
    """`values` is a tuple or a range."""

    def __init__(self, values: Sequence[Any], ordered: bool) -> None:
        self.values, self.ordered = values, ordered
        # Described now, since the function may change the objects that it is given.
        self.stored: Any = (
            {"range": [values.start, values.stop, values.step]}
            if isinstance(values, range)
            else [descriptions.to_json(value) for value in values]
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("values", "ordered", "stored")}

    @classmethod
    def from_json(cls, stored: Any, ordered: bool) -> "Domain":
        if isinstance(stored, dict):
            return cls(range(*stored["range"]), ordered)
        return cls(tuple(descriptions.from_json(stored)), ordered)

    @cached_property
    def is_bool(self) -> bool:
        return len(self) == 2 and [_key(value) for value in self.values] == [
            _key(False),
            _key(True),
        ]

    def take(self, indices: NDArray[np.int64]) -> NDArray[Any]:
        """The values at `indices`, as an array of numbers or text if they all are such."""
        values = self.values
        if not isinstance(values, range):
            return self._table.take(indices)
        fits = all(end in _INT64 for end in (values[0], values[-1], values[-1] - values[0]))
        steps = indices if fits and values.step in _INT64 else indices.astype(object)
        return (
            steps if (values.start, values.step) == (0, 1) else values.start + values.step * steps
        )

    @cached_property
    def _table(self) -> NDArray[Any]:
        values = [plain(value) for value in self.values]
        kinds = {type(value) for value in values}
        if kinds in ({bool}, {int}, {float}, {str}, {int, float}):
            table = np.array(values)
            exact = table.dtype.kind != "f" or int not in kinds or len(set(values)) == len(values)
            if kinds == {float} or (exact and table.tolist() == values):
                return table
        return np.fromiter(self.values, object, len(values))

    def index(self, value: Any, from_table: bool = False) -> int | None:
        """In a table, a value may also stand as its text, and None as a gap."""
        value = plain(value)
        if isinstance(self.values, range):
            if from_table and isinstance(value, str):
                value = parsed(value)
            whole = isinstance(value, Real) and value % 1 == 0
            if whole and (number := math.floor(value)) in self.values:
                return self.values.index(number)
            return None
        for key in _keys(value):
            if key in self._indices:
                return self._indices[key]
        if from_table:
            if (text := label(value)) in self._labels:
                return self._labels[text]
            if isinstance(value, str):
                value = parsed(value) if value else None
                return None if isinstance(value, str) else self.index(value, from_table)
            if isinstance(value, float) and math.isnan(value):
                return self.index(None) if None in self.stored else self.index("")
        rounding = TABLE_ROUNDING if from_table else ROUNDING
        return self._nearest(value, rounding) if isinstance(value, float) else None

    @cached_property
    def _indices(self) -> dict[object, int]:
        indices: dict[object, int] = {}
        for index, value in enumerate(self.values):
            for key in _keys(value):
                indices.setdefault(key, index)
        return indices

    @cached_property
    def _labels(self) -> dict[str, int]:
        texts = [str(descriptions.from_json(stored)) for stored in self.stored]
        return {text: index for index, text in reversed(list(enumerate(texts)))}

    def _nearest(self, value: float, rounding: float) -> int | None:
        if not math.isfinite(value):
            return None
        gaps = np.abs(self._floats - value)
        close = np.flatnonzero(gaps <= rounding * abs(value))
        return int(min(close, key=gaps.__getitem__)) if len(close) else None

    @cached_property
    def _floats(self) -> NDArray[np.float64]:
        finite = [item if isinstance(item, float) else math.nan for item in self.stored]
        return np.array(finite)

    def __str__(self) -> str:
        if isinstance(self.values, range):
            return repr(self.values)
        shown = [f"{plain(value)!r:.40}" for value in self.values[:8]]
        return ", ".join(shown) + (f", ... ({len(self):,} values)" if len(self) > 8 else "")


def parsed(text: str) -> Any:
    """What a cell of text says, or the text."""
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return float(text)
    return {"true": True, "false": False}.get(text.strip().lower(), text)


def _key(value: Any) -> object:
    """Equal for one value only: 1, 1.0 and True are three, since libraries tell them apart."""
    value = plain(value)
    if isinstance(value, Described):
        return id(value)
    if isinstance(value, list | dict | np.ndarray) or (isinstance(value, float) and value != value):
        return json.dumps(descriptions.to_json(value))
    try:
        hash(value)
    except TypeError:
        return id(value)
    return type(value), value


def _keys(value: Any) -> Iterable[object]:
    """From the strictest way to recognize a value to the loosest, which finds a copy of it."""
    value = plain(value)
    if not isinstance(value, bool | int | float | str):
        yield "same", id(value)
    yield _key(value)
    if isinstance(value, Real | str):
        yield "equal", value
    else:
        yield json.dumps(descriptions.to_json(value))


def listed(given: Any, name: str) -> Sequence[Any]:
    """The values as a tuple or a range, or an error that names the variable."""
    if isinstance(given, str | bytes):
        raise TypeError(f"{name} is the text {given!r}; put values in a list, even a single one")
    if isinstance(given, Set) and not isinstance(given, type({}.keys())):
        raise TypeError(f"{name} is a set, whose order differs between runs; use a sorted list")
    if isinstance(given, Mapping) or getattr(given, "ndim", 1) != 1:
        raise TypeError(f"{name} must be a flat list of values, not {given!r:.60}")
    if not hasattr(given, "__len__") or isinstance(given, type):
        raise TypeError(
            f"{name} must be bool, a list, a range, or a Choice, Ordered, Array or Subset, "
            f"not {given!r:.60}"
        )
    if isinstance(given, range):
        if given[MAX_RANGE:]:
            raise ValueError(f"{name} has more than 2**62 values, which is the limit for a range")
        values: Sequence[Any] = (
            range(given[0], given[-1] + 1) if given and given.step == 1 else given
        )
    elif len(given) > MAX_LISTED:
        raise ValueError(f"{name} has more than {MAX_LISTED:,} values, the limit; use a range")
    else:
        is_array = isinstance(given, np.ndarray)
        values = tuple(map(plain, given) if is_array else given)
        seen = set()
        for value in values:
            if (key := _key(value)) in seen:
                raise ValueError(f"{name} has the value {value!r:.60} twice")
            seen.add(key)
    if not values:
        raise ValueError(f"{name} has no values")
    return values


def as_domain(given: Any, name: str) -> Domain:
    if given is bool or given is np.bool_:
        return Domain((False, True), ordered=False)
    if isinstance(given, Choice | Ordered):
        values, ordered = listed(given.values, name), isinstance(given, Ordered)
    else:
        values = listed(given, name)
        ordered = isinstance(values, range) or all(map(_is_number, values))
    if not ordered and len(values) > MAX_UNORDERED:
        raise ValueError(
            f"{name} has {len(values):,} values with no order, and the limit is {MAX_UNORDERED:,}; "
            "use Ordered, or several variables"
        )
    return Domain(values, ordered)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and value == value
