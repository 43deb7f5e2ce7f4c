"""From a user's `seed` to a private random stream."""

import os
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism.checks import check_int

Seed: TypeAlias = "int | np.random.Generator | None"


def resolve_seed(seed: Seed) -> int:
    """The integer that reproduces a run. Drawn seeds fit JSON's exact integers."""
    if seed is None:
        return int.from_bytes(os.urandom(6))
    if isinstance(seed, np.random.Generator):
        return int(frozen(seed.bit_generator).randint(2**64, dtype=np.uint64)) >> 16
    return check_int("seed", seed, 0)


def random_from(seed: Seed) -> Random:
    return Random(np.random.Generator(np.random.PCG64(resolve_seed(seed))))


def frozen(source: np.random.BitGenerator) -> np.random.RandomState:
    """Draws from `source` by methods that numpy promises never to change, unlike a Generator's."""
    return np.random.RandomState(source)


def integers_below(bound: int, count: int, source: np.random.RandomState) -> NDArray[np.uint64]:
    """Lemire's method (ACM TOMACS 29, 2019), for a bound under 2^32."""
    kept = np.empty(0, np.uint64)
    while len(kept) < count:
        scaled = source.randint(2**32, size=count - len(kept), dtype=np.uint32).astype(np.uint64)
        scaled *= np.uint64(bound)
        kept = np.append(kept, scaled[scaled.astype(np.uint32) >= 2**32 % bound] >> np.uint64(32))
    return kept
