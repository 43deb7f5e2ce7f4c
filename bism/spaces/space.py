"""The one object that turns the user's points into packed strings, and back."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from bism._ext.core.bits import unpack
from bism._ext.core.variables import Variables
from bism._ext.spaces.decoder import Decoder
from bism.checks import MAX_BITS, check_n_bits
from bism.spaces.fields import (
    BOOLS,
    Field,
    Indices,
    IntegersField,
    SubsetField,
    as_bits,
    as_field,
    field_from_json,
)
from bism.spaces.kinds import Array, Choice, Ordered, Subset
from bism.strings import Packed, pack_strings

SpaceLike: TypeAlias = "int | np.integer[Any] | Mapping[str, Any] | Array | Subset | Space"


class Space:
    """Immutable. In its methods, `dtype` is that of arrays of bits, or None for `Bits`."""

    def __init__(self, fields: Sequence[Field], is_bits: bool = False) -> None:
        self.fields, self.is_bits, self.is_named = tuple(fields), is_bits, bool(fields[0].name)
        if (n_cells := sum(field.n_cells for field in fields)) > MAX_BITS:
            raise ValueError(f"the space has {n_cells:,} variables, and the limit is {MAX_BITS:,}")
        self._starts = list(accumulate((field.n_variables for field in fields), initial=0))
        self._decoders: dict[Any, Decoder] = {}
        self.variables = Variables.of_bits(fields[0].n_cells) if is_bits else self._lay_out()
        self.n_bits = self.variables.n_bits

    def _lay_out(self) -> Variables:
        sizes, ordered, subsets = [], [], []
        for field, start in zip(self.fields, self._starts, strict=False):
            sizes += field.sizes[field.searched].tolist()
            ordered += [field.domain.ordered] * field.n_variables
            if isinstance(field, SubsetField) and (field.least, field.most) != (0, field.n_cells):
                subsets.append((start, start + field.n_cells, field.least, field.most))
        if (n_bits := sum((size - 1).bit_length() for size in sizes)) > MAX_BITS:
            raise ValueError(f"the space takes {n_bits:,} bits, and the limit is {MAX_BITS:,}")
        return Variables(sizes or [1], ordered or [False], subsets)

    def __reduce__(self) -> tuple[Any, ...]:
        return Space, (self.fields, self.is_bits)

    def __repr__(self) -> str:
        return f"<Space of {self.variables.count} {'bits' if self.is_bits else 'variables'}>"

    @cached_property
    def names(self) -> Sequence[Any]:
        """One for each of `variables`, which leave out those with a single value."""
        if self.is_bits:
            return range(self.n_bits)
        names = [field.names[cell] for field in self.fields for cell in field.searched]
        return names or self.fields[0].names[:1]

    @cached_property
    def column_names(self) -> Sequence[Any]:
        return self.names if self.is_bits else [n for field in self.fields for n in field.names]

    def decoder(self, dtype: DTypeLike | None = None) -> Decoder:
        key = None if dtype is None else np.dtype(dtype).str
        if key not in self._decoders:
            parts = [field.part(at) for field, at in zip(self.fields, self._starts, strict=False)]
            self._decoders[key] = Decoder(self.variables, parts, self.is_named, dtype)
        return self._decoders[key]

    def points(self, packed: Packed, dtype: DTypeLike | None = None) -> Any:
        """An array of strings for bits, and otherwise a list of points."""
        if self.is_bits:
            return as_bits(unpack(packed, self.n_bits), dtype)
        return self.decoder(dtype).points(packed)

    def batch(self, packed: Packed, dtype: DTypeLike | None = None) -> Any:
        """For a vectorized function: an array with a row for each point, or a dict of them."""
        if self.is_bits:
            return self.points(packed, dtype)
        arrays = {field.name: field.batch(cells, dtype) for field, cells in self._cells(packed)}
        return arrays if self.is_named else arrays[""]

    def columns(self, packed: Packed) -> dict[Any, NDArray[Any]]:
        """A column for each variable, each element of an array and each item of a subset."""
        if self.is_bits:
            return dict(enumerate(unpack(packed, self.n_bits).T))
        columns: dict[Any, NDArray[Any]] = {}
        for field, cells in self._cells(packed):
            columns.update(zip(field.names, field.values(cells).T, strict=True))
        return columns

    def _cells(self, packed: Packed) -> Iterator[tuple[Field, Indices]]:
        indices = self.variables.indices(packed)
        for field, start in zip(self.fields, self._starts, strict=False):
            cells = np.zeros((len(packed), field.n_cells), np.int64)
            cells[:, field.searched] = indices[:, start : start + field.n_variables]
            yield field, cells

    def describe(self, packed_row: Packed) -> str:
        """For an error's note: "the string 0110" or "the point {...}"."""
        packed = np.ascontiguousarray(packed_row).reshape(1, -1)
        if self.is_bits:
            return f"the string {(self.points(packed, np.uint8) + ord('0')).tobytes().decode()}"
        return f"the point {self.points(packed, np.uint8)[0]!r}"

    def encode(self, points: Any, name: str) -> tuple[Packed, bool]:
        """One point or several as packed strings, and whether it was one. `name` is for errors."""
        if self.is_bits:
            return pack_strings(points, name, self.n_bits), np.ndim(points) == 1 and len(points) > 0
        if hasattr(points, "columns"):
            return self.encode_columns(points, name), False
        one = hasattr(points, "keys") if self.is_named else self.fields[0].is_one(points)
        if not one and (isinstance(points, str) or not hasattr(points, "__iter__")):
            raise TypeError(f"{name} must be a point or a list of points, not {points!r:.60}")
        rows = [self._entries(point, name) for point in ([points] if one else points)]
        cells = [[field.cells(row[field.name], name) for row in rows] for field in self.fields]
        return self._pack(cells, name), one

    def _entries(self, point: Any, name: str) -> Mapping[str, Any]:
        if not self.is_named:
            return {"": point}
        if not hasattr(point, "keys"):
            raise TypeError(f"{name}: a point must be a dict of the variables, not {point!r:.60}")
        entries = dict(point)
        for field in self.fields:
            if field.name not in entries:
                raise ValueError(f"{name}: a point lacks the variable {field.name!r}")
        if len(entries) > len(self.fields):
            unknown = entries.keys() - {field.name for field in self.fields}
            raise ValueError(f"{name}: the space has no variable {min(unknown, key=str)!r}")
        return entries

    def encode_columns(self, columns: Any, name: str) -> Packed:
        """The inverse of `columns`. Other columns are ignored, and a value may be its text."""
        keys = {str(key): key for key in columns}
        cells = []
        for field in self.fields:
            found = []
            for cell, column in enumerate(map(str, field.names)):
                if column not in keys:
                    raise ValueError(f"{name} has no column for the variable {column!r}")
                found.append(_column_indices(field, cell, columns[keys[column]], name))
            cells.append(np.array(found).T)
        return self._pack(cells, name)

    def _pack(self, cells: Sequence[Any], name: str) -> Packed:
        indices = np.zeros((len(cells[0]), self.variables.count), np.int64)
        for field, start, given in zip(self.fields, self._starts, cells, strict=False):
            rows = np.array(given, np.int64).reshape(-1, field.n_cells)
            field.check(rows, name)
            indices[:, start : start + field.n_variables] = rows[:, field.searched]
        return self.variables.pack(indices)

    def to_json(self) -> Any:
        """The number of bits, or a list with a dict for each entry of a point."""
        return self.n_bits if self.is_bits else [field.to_json() for field in self.fields]

    @staticmethod
    def from_json(data: Any) -> "Space":
        """A value that JSON cannot hold comes back as the text that describes it."""
        if isinstance(data, int):
            return as_space(data)
        try:
            return Space([field_from_json(field) for field in data])
        except (AttributeError, IndexError, KeyError, OverflowError, TypeError) as error:
            raise ValueError(f"the stored space is damaged: {data!r:.80}") from error

    def check_same(self, stored: Any) -> None:
        """Raises ValueError unless `stored` is what `to_json` gives."""
        if change := _change(stored, self.to_json()):
            raise ValueError(f"the space is not the one that was stored: {change}")


def _column_indices(field: Field, cell: int, column: Any, source: str) -> Indices:
    values = np.asarray(column) if hasattr(column, "dtype") else np.fromiter(column, object)
    if values.dtype == object:
        return np.array([field.index(value, cell, source, True) for value in values], np.int64)
    distinct, places = np.unique(values, return_inverse=True)
    return np.array([field.index(value, cell, source, True) for value in distinct], np.int64)[
        places
    ]


def _change(old: Any, new: Any) -> str | None:
    if isinstance(old, int) or isinstance(new, int):
        was, now = (f"n_bits={it}" if isinstance(it, int) else "variables" for it in (old, new))
        return None if old == new else f"it had {was}, and now has {now}"
    before, after = ({field["name"]: field for field in fields} for fields in (old, new))
    for name in before | after:
        what = f"variable {name!r}" if name else "the array or subset"
        if name not in after or name not in before:
            return f"{what} is {'new' if name in after else 'missing'}"
        was, now = (json.dumps(it[name], sort_keys=True) for it in (before, after))
        if was != now:
            return f"{what} has changed or been reordered, from {was:.200} to {now:.200}"
    for was, now in zip(before, after, strict=True):
        if was != now:
            return f"variable {now!r} now stands where {was!r} stood"
    return None


def integers(lows: ArrayLike, highs: ArrayLike) -> Space:
    """A point is one int64 array, with each element from its low to its high, both included."""
    return Space([IntegersField(np.ravel(lows).tolist(), np.ravel(highs).tolist())])


def as_space(given: SpaceLike) -> Space:
    """From a number of bits, a dict of variables, or one Array or Subset."""
    if isinstance(given, Space):
        return given
    if isinstance(given, Array | Subset):
        return Space([as_field("", given)])
    if isinstance(given, Choice | Ordered | range | list | tuple | set):
        raise TypeError(
            "n_bits must be an integer, or a space: a dict that names each variable, or one Array "
            f"or Subset; not {given!r:.60}"
        )
    if not isinstance(given, Mapping):
        return Space([Field("", BOOLS, (check_n_bits(given),))], is_bits=True)
    if not 0 < len(given) <= MAX_BITS:
        raise ValueError(f"a space must have 1 to {MAX_BITS:,} variables, not {len(given):,}")
    for name in given:
        if not isinstance(name, str) or not name:
            raise TypeError(f"a variable's name must be text, and not empty, but one is {name!r}")
    space = Space([as_field(str(name), variable) for name, variable in given.items()])
    if any("[" in name for name in given):
        name, count = Counter(space.column_names).most_common(1)[0]
        if count > 1:
            raise ValueError(f"two variables are called {name!r}")
    return space
