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

__all__ = [
    "hiff",
    "htrap1",
    "htrap2",
    "ising",
    "leading_ones",
    "nk",
    "onemax",
    "scrambling",
    "trap",
]
