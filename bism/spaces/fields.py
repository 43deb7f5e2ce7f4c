"""The entries of a point. Each is a run of cells, and a cell holds the index of a value."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bism._ext.spaces.counting import Bits
from bism._ext.spaces.decoder import Form, Part
from bism.checks import MAX_BITS, check_int
from bism.spaces.descriptions import from_json, plain
from bism.spaces.domains import Domain, as_domain, listed
from bism.spaces.kinds import Array, Subset

Indices = NDArray[np.int64]

BOOLS = as_domain(bool, "")
SHORT_RANGE = 1024  # up to here a range is decoded from a tuple, which is quicker


def as_bits(flags: NDArray[Any], dtype: DTypeLike | None) -> NDArray[Any]:
    if dtype is None:
        return flags.astype(np.bool_, copy=False).view(Bits)
    return flags.astype(dtype, copy=False)


def title(name: str) -> str:
    return f"variable {name!r}" if name else "the space"


class Field:
    """One value, or an array of them. `name` is empty when the field is the whole point."""

    def __init__(self, name: str, domain: Domain, shape: tuple[int, ...]) -> None:
        self.name, self.domain, self.shape = name, domain, shape
        self.n_cells = math.prod(shape)

    @cached_property
    def sizes(self) -> Indices:
        """How many values each cell has."""
        return np.full(self.n_cells, len(self.domain))

    @cached_property
    def searched(self) -> NDArray[np.intp]:
        """The cells that are variables of the search, which skips constants."""
        return np.flatnonzero(self.sizes > 1)

    @property
    def n_variables(self) -> int:
        return len(self.searched)

    def domain_of(self, cell: int) -> Domain:
        return self.domain

    def values(self, cells: Indices) -> NDArray[Any]:
        """Of rows of cells."""
        return self.domain.take(cells)

    @cached_property
    def names(self) -> Sequence[Any]:
        """One for each cell."""
        if not self.shape:
            return [self.name]
        if not self.name:
            return range(self.n_cells)
        return [f"{self.name}[{','.join(map(str, at))}]" for at in np.ndindex(self.shape)]

    def part(self, start: int) -> Part:
        source: Any = self.domain.values
        if self.shape:
            form, source = Form.FLAGS if self.domain.is_bool else Form.ARRAY, self.domain.take
        else:
            form, source = Form.VALUE, tuple(source) if len(source) <= SHORT_RANGE else source
        return Part(self.name, form, source, start, self.n_variables, self.shape)

    def batch(self, cells: Indices, dtype: DTypeLike | None) -> NDArray[Any]:
        values = self.values(cells).reshape(len(cells), *self.shape)
        return as_bits(values, dtype) if values.dtype == np.bool_ else values

    def is_one(self, points: Any) -> bool:
        """Whether this is one value of the field rather than a list of them."""
        for _ in self.shape:
            if not _is_list(points) or not len(points):
                return False
            points = next(iter(points))
        return not _is_list(points) or self.domain.index(points) is not None

    def cells(self, value: Any, source: str) -> list[int]:
        values = [value]
        for length in self.shape:
            if not all(_is_list(row) and len(row) == length for row in values):
                raise ValueError(
                    f"{source}: {title(self.name)} must have shape {self.shape}, not {value!r:.60}"
                )
            values = [item for row in values for item in row]
        return [self.index(item, cell, source) for cell, item in enumerate(values)]

    def index(self, value: Any, cell: int, source: str, from_table: bool = False) -> int:
        index = self.domain_of(cell).index(value, from_table)
        if index is None:
            raise ValueError(
                f"{source}: variable {self.names[cell]!r} cannot be {plain(value)!r:.60}; "
                f"its values are {self.domain_of(cell)}"
            )
        return index

    def check(self, cells: Indices, source: str) -> None:
        """Refuses rows whose cells are each allowed, but not together."""

    def to_json(self) -> dict[str, Any]:
        kind = "ordered" if self.domain.ordered else "choice"
        shape = {"shape": list(self.shape)} if self.shape else {}
        return {"name": self.name, kind: self.domain.stored, **shape}


class SubsetField(Field):
    """A bool for each item."""

    def __init__(self, name: str, items: Domain, least: int, most: int) -> None:
        super().__init__(name, BOOLS, (len(items),))
        self.items, self.least, self.most = items, least, most

    @cached_property
    def names(self) -> Sequence[Any]:
        stored = self.items.stored
        labels = list(
            map(str, from_json(stored) if isinstance(stored, list) else self.items.values)
        )
        if len(set(labels)) < len(labels):
            labels = [f"{position}:{text}" for position, text in enumerate(labels)]
        return [f"{self.name}[{text}]" for text in labels] if self.name else labels

    def part(self, start: int) -> Part:
        items = tuple(self.items.values)
        return Part(self.name, Form.ITEMS, items, start, self.n_variables, self.shape)

    def is_one(self, points: Any) -> bool:
        if not _is_list(points) or not len(points):
            return False
        first = next(iter(points))
        return not _is_list(first) or self.items.index(first) is not None

    def cells(self, value: Any, source: str) -> list[int]:
        """From a list of items in any order, or from a mask."""
        if isinstance(value, np.ndarray) and value.dtype == np.bool_:
            return super().cells(value, source)
        where = f"{source}: {title(self.name)}"
        if not _is_list(value):
            raise TypeError(f"{where} must be a list of items, not {value!r:.60}")
        cells = [0] * self.n_cells
        for item in value:
            if (index := self.items.index(item)) is None:
                raise ValueError(f"{where} cannot hold {item!r:.60}; its items are {self.items}")
            if cells[index]:
                raise ValueError(f"{where} holds {item!r:.60} twice")
            cells[index] = 1
        return cells

    def check(self, cells: Indices, source: str) -> None:
        sizes = cells.sum(axis=1)
        if len(wrong := sizes[(sizes < self.least) | (sizes > self.most)]):
            wanted = self.most if self.least == self.most else f"{self.least} to {self.most}"
            raise ValueError(
                f"{source}: {title(self.name)} must hold {wanted} items, not {wrong[0]}"
            )

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "subset": self.items.stored, "size": [self.least, self.most]}


class IntegersField(Field):
    """A whole point that is one array of integers, each within bounds of its own."""

    def __init__(self, lows: Sequence[int], highs: Sequence[int]) -> None:
        self._ranges = [
            as_domain(range(low, high + 1), f"variable {cell}")
            for cell, (low, high) in enumerate(zip(lows, highs, strict=True))
        ]
        super().__init__("", self._ranges[0], (len(lows),))
        self._lows, self._highs = np.array(lows, np.int64), np.array(highs, np.int64)
        self.sizes = self._highs - self._lows + 1

    def domain_of(self, cell: int) -> Domain:
        return self._ranges[cell]

    def values(self, cells: Indices) -> NDArray[Any]:
        return self._lows + cells

    def part(self, start: int) -> Part:
        return Part("", Form.ARRAY, self._point, start, self.n_variables, (self.n_variables,))

    def _point(self, indices: Indices) -> Indices:
        point = self._lows.copy()
        point[self.searched] += indices
        return point

    def to_json(self) -> dict[str, Any]:
        return {"name": "", "from": self._lows.tolist(), "to": self._highs.tolist()}


def _is_list(value: Any) -> bool:
    listlike = isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)
    return listlike and getattr(value, "ndim", 1) > 0


def field_from_json(data: Mapping[str, Any]) -> Field:
    if "subset" in data:
        return SubsetField(data["name"], Domain.from_json(data["subset"], False), *data["size"])
    if "from" in data:
        return IntegersField(data["from"], data["to"])
    ordered = "ordered" in data
    domain = Domain.from_json(data["ordered" if ordered else "choice"], ordered)
    return Field(data["name"], domain, tuple(data.get("shape", ())))


def as_field(name: str, given: Any) -> Field:
    where = title(name)
    if isinstance(given, Subset):
        items = listed(given.items, where)
        _check_count(len(items), where)
        return SubsetField(name, Domain(items, False), *_sizes(given.size, len(items), where))
    if not isinstance(given, Array):
        return Field(name, as_domain(given, where), ())
    if isinstance(given.element, Array | Subset):
        raise TypeError(f"{where} is an Array of arrays or subsets; give one Array a longer shape")
    lengths: Any = given.shape if _is_list(given.shape) else [given.shape]
    shape = tuple(check_int(f"the shape of {where}", length, 1) for length in lengths)
    check_int(
        f"the number of dimensions of {where}", len(shape), 1, 31
    )  # a batch adds numpy's last
    _check_count(math.prod(shape), where)
    return Field(name, as_domain(given.element, where), shape)


def _check_count(count: int, where: str) -> None:
    if count > MAX_BITS:
        raise ValueError(f"{where} has {count:,} elements, and the limit is {MAX_BITS:,}")


def _sizes(size: Any, count: int, where: str) -> tuple[int, int]:
    if size is None:
        return 0, count
    if isinstance(size, range):
        if not size or (size[1:] and abs(size.step) != 1):
            raise ValueError(f"the size of {where} must be a range without gaps, not {size}")
        ends = size[0], size[-1]
    elif _is_list(size):
        raise TypeError(f"the size of {where} must be a number or a range, not {size!r:.60}")
    else:
        ends = size, size
    least, most = sorted(check_int(f"the size of {where}", end, 0, count) for end in ends)
    return least, most
