"""The evaluations that a result keeps."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bism._ext.engine.log import keys_of
from bism.strings import Floats, Packed


@dataclass(frozen=True, eq=False, repr=False)
class Evaluations:
    """One row for each, in order."""

    strings: Packed
    values: Floats  # (rows, objectives), in the function's own signs; NaN where it failed
    feasible: NDArray[np.bool_]
    numbers: NDArray[np.int64]  # each row's place among all of them
    total: int  # with those that did not fit

    @classmethod
    def whole(cls, strings: Packed, values: Floats, feasible: NDArray[np.bool_]) -> Self:
        return cls(strings, values, feasible, np.arange(len(strings)), len(strings))

    def __repr__(self) -> str:
        return f"<{len(self.strings):,} of {self.total:,} evaluations>"

    @property
    def failed(self) -> NDArray[np.bool_]:
        return np.asarray(np.isnan(self.values).any(axis=1))

    def by_point(self, rows: NDArray[np.bool_]) -> tuple[Packed, Floats, NDArray[np.intp]]:
        """The distinct strings of these rows in order, each with its mean values and its count."""
        strings, values = self.strings[rows], self.values[rows]
        _, firsts, points, counts = np.unique(
            keys_of(strings), return_index=True, return_inverse=True, return_counts=True
        )
        # Taken from the first value, the mean of equal values is exact.
        means = values[firsts]
        with np.errstate(invalid="ignore", over="ignore"):
            shifts = np.where(values == means[points], 0, values - means[points])
            np.add.at(means, points, shifts / counts[points, None])
        order = np.argsort(firsts)
        return strings[firsts[order]], means[order], counts[order]

    def ranked(self, signs: Floats, answer: Packed) -> tuple[Packed, Floats]:
        """The distinct feasible strings other than `answer`, best first, and their mean values."""
        keys = keys_of(self.strings)
        violating = keys[~self.feasible & ~self.failed]
        rows = self.feasible & ~np.isin(keys, np.concatenate([keys_of(answer), violating]))
        strings, means, counts = self.by_point(rows)
        # A mean of few values may be lucky, so it must win by its standard error.
        scores = means * signs - self._noise() / np.sqrt(counts)[:, None]
        layers = np.zeros(len(scores))
        if len(signs) > 1 and len(scores):
            import moocore

            layers = moocore.pareto_rank(np.nan_to_num(-scores))
        order = np.lexsort([-scores[:, 0], layers])
        return strings[order], means[order]

    def _noise(self) -> Floats:
        """Each objective's deviation between evaluations of one string."""
        rows = np.flatnonzero(np.isfinite(self.values).all(axis=1))
        keys = keys_of(self.strings)[rows]
        order = np.argsort(keys, kind="stable")
        with np.errstate(over="ignore", invalid="ignore"):
            steps = np.diff(self.values[rows[order]], axis=0)[np.diff(keys[order]) == 0]
            return np.asarray(np.sqrt((steps**2).sum(axis=0) / (2 * max(1, len(steps)))))
