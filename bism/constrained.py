"""What a function returns when its constraints come out of the same work as its values."""

from typing import Any, NamedTuple


class Constrained(NamedTuple):
    """Objective values with their constraints, which hold when all are >= 0.

    For one string, each field is a number or a sequence. For k strings, each has k rows.
    """

    values: Any
    constraints: Any
