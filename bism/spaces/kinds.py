"""What users write to describe a variable. It is checked in a space, where it has a name."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

MAX_LISTED = 1_000_000  # values of one variable that are held in memory


def _lasting(values: Any) -> Any:
    """A generator can be read only once, and may never end."""
    return tuple(islice(values, MAX_LISTED + 1)) if isinstance(values, Iterator) else values


@dataclass(frozen=True, eq=False)
class _Listing:
    values: Iterable[Any]

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", _lasting(self.values))


class Choice(_Listing):
    """One of `values`, which have no order even if they are numbers."""


class Ordered(_Listing):
    """One of `values`, where neighbours in the list are alike."""


@dataclass(frozen=True, eq=False)
class Array:
    """A numpy array, each of whose elements is `bool`, a list, a range, a Choice or an Ordered."""

    element: type[bool] | Choice | Ordered | Iterable[Any]
    shape: int | Sequence[int]

    def __post_init__(self) -> None:
        object.__setattr__(self, "element", _lasting(self.element))


@dataclass(frozen=True, eq=False)
class Subset:
    """A list of some of `items`, in their order. `size` is a number, a range, or None for any."""

    items: Iterable[Any]
    size: int | range | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "items", _lasting(self.items))
