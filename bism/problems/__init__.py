"""Compiled test functions, and readers of instance files. Each gives a `bism.Problem`."""

from bism.problems.functions import (
    hiff,
    htrap1,
    htrap2,
    ising,
    leading_ones,
    nk,
    onemax,
    scrambling,
    trap,
)
from bism.problems.reading import read
from bism.problems.tables import Table, read_table

__all__ = [
    "Table",
    "hiff",
    "htrap1",
    "htrap2",
    "ising",
    "leading_ones",
    "nk",
    "onemax",
    "read",
    "read_table",
    "scrambling",
    "trap",
]
