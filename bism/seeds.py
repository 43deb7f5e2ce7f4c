"""From a user's `seed` to a private random stream."""

import os
from typing import TypeAlias

import numpy as np

from bism._ext.core.random import Random
from bism.checks import check_int

Seed: TypeAlias = "int | np.random.Generator | None"


def resolve_seed(seed: Seed) -> int:
    """The integer that reproduces a run. Drawn seeds fit JSON's exact integers."""
    if seed is None:
        return int.from_bytes(os.urandom(6))
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**48))
    return check_int("seed", seed, 0)


def random_from(seed: Seed) -> Random:
    return Random(np.random.default_rng(resolve_seed(seed)))
