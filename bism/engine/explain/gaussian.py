"""The guide's Gaussian process as an explanation, by sampling its mean over the whole space."""

import itertools

import numpy as np
from numpy.typing import NDArray

from bism._ext.core.variables import Variables
from bism._ext.gaussian.process import GaussianProcess
from bism.engine.explain.features import Layout, Shares, share_of_ones
from bism.strings import Floats

STEPS = 15  # on the parameters; later ones change little
CHANGES = 60_000  # predictions for the variables' shares, and as many for the pairs'
MOST_DRAWS = 2000
MOST_PAIRED = 12  # the leading variables, among which interactions are measured
LEAST_PAIR = 0.002  # the kernel joins all variables a little, whatever the data


class Gaussian:
    """A process over the `chosen` variables alone."""

    def __init__(
        self,
        layout: Layout,
        chosen: NDArray[np.intp],
        indices: NDArray[np.int64],
        rows: NDArray[np.intp],
        values: Floats,
    ) -> None:
        self.layout, self.chosen = layout, chosen
        self.sizes = [layout.sizes[i] for i in chosen]
        self.own = Variables(self.sizes, [layout.ordered[i] for i in chosen])
        self.strings = self.own.pack(indices[:, chosen])
        self.process = GaussianProcess(self.own).fit(self.strings[rows], values[rows], STEPS)

    def predict(self, rows: NDArray[np.intp]) -> Floats:
        return self.process.predict(self.strings[rows])

    def shares(self) -> Shares:
        """By redrawing one variable (Jansen 1999), or two (Liu and Owen 2006)."""
        count, random = len(self.chosen), np.random.default_rng(0)
        n_draws = int(np.clip(CHANGES // count, 32, MOST_DRAWS))
        first, second = self._draw(MOST_DRAWS, random), self._draw(MOST_DRAWS, random)
        ends = [self.process.predict(self.own.pack(points)) for points in (first, second)]
        whole = ((ends[0] - ends[1]) ** 2).mean() / 2 or 1
        first, second = first[:n_draws], second[:n_draws]
        singles = np.eye(count + 1, count, -1, np.bool_)
        values = self._mixed(first, second, singles)
        gains = values[:, 1:] - values[:, :1]
        totals = np.zeros(len(self.layout.sizes))
        totals[self.chosen] = np.minimum(1, (gains**2).mean(axis=0) / 2 / whole)
        leading = np.sort(np.argsort(-totals[self.chosen])[:MOST_PAIRED]).tolist()
        pairs = {}
        if couples := list(itertools.combinations(leading, 2)):
            some = slice(CHANGES // len(couples))
            masks = np.array([singles[a + 1] | singles[b + 1] for a, b in couples])
            both = self._mixed(first[some], second[some], masks) - values[some, :1]
            for (a, b), joint in zip(couples, both.T, strict=True):
                share = float(((joint - gains[some, a] - gains[some, b]) ** 2).mean() / 4 / whole)
                if share >= LEAST_PAIR:
                    pairs[int(self.chosen[a]), int(self.chosen[b])] = min(1, share)
        return Shares(totals, pairs)

    def _draw(self, count: int, random: np.random.Generator) -> NDArray[np.int64]:
        sizes = np.array(self.sizes)
        ones = random.random((count, len(sizes))) < [
            share_of_ones(self.layout, variable) for variable in self.chosen
        ]
        return np.where(sizes == 2, ones, random.integers(sizes, size=ones.shape))

    def _mixed(
        self, first: NDArray[np.int64], second: NDArray[np.int64], masks: NDArray[np.bool_]
    ) -> Floats:
        """For each first point and each mask, the mean with the masked variables of the second."""
        return np.array(
            [
                self.process.predict(self.own.pack(np.where(masks, other, point)))
                for point, other in zip(first, second, strict=True)
            ]
        )
