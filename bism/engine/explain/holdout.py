"""How well a model predicts points that it was not fitted to.

A search's points lie in clusters and along paths. A model can predict those from their neighbours
and still know nothing of the rest of the space, so a plain cross-validation would flatter it.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bism.strings import Floats

FOLDS = 10
FEWEST_FOLDS = 5
ROWS_TO_TEST = 600  # enough to measure by, so that a large run needs only one fold
CLUSTERS = 100
NEAR = 0.25  # of the squared distance between two random points
FEW_REGIONS = 6  # fewer say too little about far points

Rows = NDArray[np.intp]


class Holdout:
    """`points` are scaled so that two random ones lie at a squared distance of 1."""

    def __init__(self, points: NDArray[np.float32], values: Floats) -> None:
        self.values, self.folds = values, _folds(points)
        self.tested = np.concatenate([np.flatnonzero(fold) for fold in self.folds])
        squares = (points**2).sum(axis=1)
        crowds, nearest = [], []
        for fold in self.folds:
            distances = squares[fold, None] + squares - 2 * points[fold] @ points.T
            crowds.append((distances < NEAR).sum(axis=1))
            nearest.append(np.where(fold, np.inf, distances).argmin(axis=1))
        self.weights = 1 / np.concatenate(crowds).clip(1)  # each region counts once
        self.neighbours = values[np.concatenate(nearest)]

    def explained(self, predict: Callable[[Rows, Rows], Floats]) -> float:
        """The lower of the shares of variance predicted over the points and over their regions.

        `predict(fitted, tested)` fits the first rows and predicts the second.
        """
        values, slack = self.values, np.ptp(self.values) / 4
        predicted = [
            predict(np.flatnonzero(~fold), np.flatnonzero(fold)).clip(
                values[~fold].min() - slack, values[~fold].max() + slack
            )
            for fold in self.folds
        ]
        tested = values[self.tested]
        errors = (np.concatenate(predicted) - tested) ** 2
        spread = (tested - np.average(tested, weights=self.weights)) ** 2
        ratios = [(errors.mean(), tested.var()), (errors @ self.weights, spread @ self.weights)]
        if self.weights.mean() * len(values) < FEW_REGIONS:
            # Along one path, what is left to predict is the step from the nearest point fitted.
            ratios.append((errors.sum(), ((tested - self.neighbours) ** 2).sum()))
        return min(
            float(1 - error / whole) if whole else float(not error) for error, whole in ratios
        )


def _folds(points: NDArray[np.float32]) -> list[NDArray[np.bool_]]:
    """Masks of rows to hold out. Near points go together, or each would give the others away."""
    count = len(points)
    squares = (points**2).sum(axis=1)
    nearest, clusters = np.full(count, np.inf), np.zeros(count, np.intp)
    for cluster in range(min(CLUSTERS, count // 2)):  # each around the point farthest from all
        centre = nearest.argmax()
        distances = squares + squares[centre] - 2 * points @ points[centre]
        clusters[distances < nearest] = cluster
        nearest = np.minimum(nearest, distances)
    groups = []
    for cluster in np.unique(clusters):
        members = np.flatnonzero(clusters == cluster)
        groups += np.array_split(members, -(-len(members) * FOLDS // count))
    n_folds = max(FEWEST_FOLDS, min(FOLDS, FOLDS * ROWS_TO_TEST // count))
    folds = np.zeros((n_folds, count), np.bool_)
    for group in sorted(groups, key=len, reverse=True):
        folds[folds.sum(axis=1).argmin(), group] = True
    return [fold for fold in folds[: -(-n_folds * ROWS_TO_TEST // count)] if fold.any()]
