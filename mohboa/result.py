"""What a run with several objectives gives back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bism.engine.result import BaseResult, Terms, terms_from
from bism.problem import Direction
from bism.strings import Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(BaseResult):
    """The non-dominated points that a run evaluated, with one string in `x` for each."""

    _format = "mohboa.Result"

    front: Floats  # (points, objectives), in the function's own signs, best first objective first
    directions: tuple[Direction, ...]
    thinned: bool  # the front outgrew its limit, and is an even sample that keeps the extremes
    n_samples: NDArray[np.int64] | None  # with `noisy`, how many values each point is the mean of
    stderr: Floats | None
    terms: list[Terms] | None  # each objective as a polynomial, when that proved exact

    def hypervolume(self, reference: ArrayLike) -> float:
        """The volume between the front and a reference point that is worse in every objective."""
        import moocore

        try:
            point = np.asarray(reference, np.float64)
        except (TypeError, ValueError):
            point = np.array(np.nan)
        if point.shape != self.front.shape[1:] or np.isnan(point).any():
            raise ValueError(f"reference must be {self.front.shape[1]} numbers, not {reference!r}")
        # moocore minimizes, and its volume is undefined for points that are not finite.
        signs = [-1 if direction == "maximize" else 1 for direction in self.directions]
        front, point = self.front * signs, point * signs
        front = front[(front < point).all(axis=1)]
        if not self.feasible or not len(front):
            return 0.0
        if not (np.isfinite(front).all() and np.isfinite(point).all()):
            return np.inf
        return float(moocore.hypervolume(front, ref=point))

    @classmethod
    def _restored(cls, saved: dict[str, Any]) -> dict[str, Any]:
        arrays = [name for name in ("front", "n_samples", "stderr") if saved[name] is not None]
        return (
            super()._restored(saved)
            | {name: np.array(saved[name]) for name in arrays}
            | {"directions": tuple(saved["directions"])}
            | {"terms": saved["terms"] and [terms_from(pairs) for pairs in saved["terms"]]}
        )

    def __repr__(self) -> str:
        ranges = [
            f"objective {index} ({direction}): {values.min():.8g} to {values.max():.8g}"
            for index, (direction, values) in enumerate(
                zip(self.directions, self.front.T, strict=True), start=1
            )
        ]
        size = f"{len(self.front):,} point{'s' * (len(self.front) > 1)}"
        return self._describe(f"front of {size}{', thinned evenly' * self.thinned}", *ranges)
