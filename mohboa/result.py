"""What a run with several objectives gives back."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bism.engine.result import BaseResult, Terms, pairs_of, terms_from
from bism.problem import Direction
from bism.strings import Floats
from mohboa.volume import Estimate, volume


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(BaseResult):
    """The non-dominated points that a run evaluated, with one entry in `x` for each."""

    _format = "mohboa.Result"

    front: Floats  # (points, objectives), in the function's own signs, best first objective first
    directions: tuple[Direction, ...]
    thinned: bool  # the front outgrew its limit, and is an even sample that keeps the extremes
    n_samples: NDArray[np.int64] | None  # in a noisy run, how many values each is the mean of
    stderr: Floats | None
    terms: list[Terms] | None  # for each objective, a polynomial that gave the values tried

    @property
    def _signs(self) -> Floats:
        return np.array([1.0 if way == "maximize" else -1.0 for way in self.directions])

    def _terms_of(self, objective: int) -> Terms | None:
        return self.terms[objective] if self.terms else None

    @property
    def importance(self) -> list[dict[Any, float] | None]:
        """For each objective, what `bism.Result.importance` is."""
        return [self._explanation(i).importance for i in range(len(self.directions))]

    @property
    def interactions(self) -> list[dict[tuple[Any, Any], float] | None]:
        """For each objective, what `bism.Result.interactions` is."""
        return [self._explanation(i).interactions for i in range(len(self.directions))]

    @property
    def explained(self) -> list[float | None]:
        """For each objective, what `bism.Result.explained` is."""
        return [self._explanation(i).explained for i in range(len(self.directions))]

    def top(self, k: int) -> list[tuple[Any, Floats]]:
        """The k best distinct feasible points as `(x, values)`: the front, then those behind it."""
        return list(zip(*self._top(k, self.front), strict=True))

    def hypervolume(self, reference: ArrayLike) -> float:
        """The volume between the front and a reference point that is worse in every objective.

        Where the exact volume would take long, it warns and returns a `mohboa.volume.Estimate`.
        """
        try:
            point = np.asarray(reference, np.float64)
        except (TypeError, ValueError):
            point = np.array(np.nan)
        if point.shape != self.front.shape[1:] or np.isnan(point).any():
            raise ValueError(f"reference must be {self.front.shape[1]} numbers, not {reference!r}")
        front, point = self.front * self._signs, point * self._signs
        front = front[(front > point).all(axis=1)]
        if not self.feasible or not len(front):
            return 0.0
        if not (np.isfinite(front).all() and np.isfinite(point).all()):
            return np.inf
        found = volume(front - point)
        if isinstance(found, Estimate):
            warnings.warn(
                f"the exact hypervolume of {len(front):,} points with {len(point)} objectives "
                f"would take too long, so it is {found!r}",
                stacklevel=2,
            )
        return found

    def to_dict(self) -> dict[str, Any]:
        terms = None if self.terms is None else list(map(pairs_of, self.terms))
        return super().to_dict() | {"terms": terms}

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
