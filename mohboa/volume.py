"""The volume of a union of boxes that share a corner: exact if that is quick, else estimated."""

from collections.abc import Callable
from typing import Self

import numpy as np

from bism.strings import Floats

# (objectives, points): up to that many of each, moocore's exact volume takes under a second.
# It cannot be interrupted, and beyond them its time grows exponentially.
EXACT = [
    (4, 20_000),
    (5, 6000),
    (6, 700),
    (7, 220),
    (8, 110),
    (10, 45),
    (12, 28),
    (16, 18),
    (31, 12),
]
MOST_OBJECTIVES_BY_RAYS = 10  # beyond, a few rays hold all the volume, but boxes overlap little
ROUNDS = 32  # independent estimates, between which Ctrl-C is heard
ROUND_WORK = 2**24  # comparisons
MOST_SAMPLES = 2**12  # in a round


class Estimate(float):
    """A volume that was sampled. `stderr` is its standard error."""

    stderr: float

    def __new__(cls, value: float, stderr: float = np.nan) -> Self:
        estimate = super().__new__(cls, value)
        estimate.stderr = stderr
        return estimate

    def __repr__(self) -> str:
        return f"{self:.6g} (estimated, standard error {self.stderr:.2g})"


def volume(corners: Floats) -> float:
    """Of the boxes from the origin to these positive, finite corners."""
    import moocore

    n_points, n_objectives = corners.shape
    origin = np.zeros(n_objectives)
    if n_points == 1:
        return float(corners.prod())
    if any(n_objectives <= objectives and n_points <= points for objectives, points in EXACT):
        return float(moocore.hypervolume(corners, ref=origin, maximise=True))
    spans = corners.max(axis=0)
    unit, random = corners / spans, np.random.default_rng(0)
    count = int(np.clip(ROUND_WORK // unit.size, 1, MOST_SAMPLES))

    def by_rays() -> float:
        """Deng and Zhang (2019): the mean volume along random rays from the origin."""
        options = {"nsamples": count, "seed": random, "method": "DZ2019-MC"}
        return float(moocore.hv_approx(unit, ref=origin, maximise=True, **options))

    def by_overlaps() -> float:
        """Karp and Luby (1983): each box's volume, shared with the boxes that overlap it."""
        sizes = np.exp(logs - logs.max())
        boxes = random.choice(n_points, count, p=sizes / sizes.sum())
        samples = unit[boxes] * random.random((count, n_objectives))
        inside = np.ones((count, n_points), np.bool_)
        for objective in range(n_objectives):
            inside &= samples[:, objective, None] <= unit[:, objective]
        return float(sizes.sum() * (1 / inside.sum(axis=1)).mean())

    logs = np.log(unit).sum(axis=1)
    rays = n_objectives <= MOST_OBJECTIVES_BY_RAYS
    sample: Callable[[], float] = by_rays if rays else by_overlaps
    scale = np.exp(np.log(spans).sum() + (0 if rays else logs.max()))
    rounds = np.array([sample() for _ in range(ROUNDS)])
    return Estimate(scale * rounds.mean(), float(scale * rounds.std(ddof=1) / ROUNDS**0.5))
