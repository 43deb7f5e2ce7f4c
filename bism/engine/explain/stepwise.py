"""A sparse polynomial by stepwise least squares, for points that lie in clusters.

The search's own regression needs independent random strings. Most evaluations are near each other,
so their columns are strongly correlated, and each candidate must be judged by what it adds to the
terms already chosen (Chen, Billings and Luo 1989).
"""

import copy
import itertools
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bism.engine.explain.features import Features, Shares
from bism.strings import Floats

Term: TypeAlias = tuple[int, ...]  # of features, in order

MOST_ORDER = 5
MOST_TERMS = 1200  # a refit takes their cube
SHORTLIST = 240  # candidates of each class that are judged exactly
SCAN_SHARE = 1 / 30  # of the work, for one scan
FINE_ENOUGH = 1e-5  # of the variance left unexplained
LEAST_NEW = 1e-4  # of a column's square, outside those chosen; less would make wild coefficients
FEW_TERMS = 25  # so few are worth a second thought each
MENDING_STEPS = 3
POOR = 0.2  # of the variance left unexplained
NEARLY_AS_GOOD = 0.3  # of a gain; a smaller one waits for the candidates that the larger bring up
UNLIKELY = 10  # the odds against a product with an unused variable, or of more than two
STAYING = 0.8  # of the score for entry, so that no term goes in and out for ever


class Stepwise:
    def __init__(
        self, features: Features, rows: NDArray[np.intp], values: Floats, most_work: float
    ) -> None:
        self.most_work = most_work  # in multiplications
        self.features, self.mean = features, values[rows].mean()
        self.x, self.y = features.columns[rows], values[rows] - self.mean
        self.terms: list[Term] = []
        self.banned = np.zeros(len(features.owners), np.bool_)
        self.total = float(self.y @ self.y)
        self.counts = np.zeros(0, np.int64)  # of the candidates that each term was picked from
        self.columns: Floats = np.zeros((len(rows), 0))
        self.gram: Floats = np.zeros((0, 0))
        self.inverse: NDArray[Any] = self.gram
        self.weights, self.residuals, self.work = np.zeros(0), self.y, 0.0
        self.most_terms = min(MOST_TERMS, 2 * len(rows) // 3)
        self._fit()

    def predict(self, rows: NDArray[np.intp]) -> Floats:
        offset = self.mean - _products(self.x, self.terms).mean(axis=0) @ self.weights
        return np.asarray(
            offset + _products(self.features.columns[rows], self.terms) @ self.weights
        )

    def variables(self) -> NDArray[np.intp]:
        """Those that its terms hold, or else the first."""
        return np.unique(self.features.owners[list(itertools.chain(*self.terms)) or [0]])

    def shares(self) -> Shares:
        return self.features.shares(dict(zip(self.terms, self.weights.tolist(), strict=True)))

    def _fit(self) -> None:
        self._grow()
        plain = np.flatnonzero(self.features.plain).tolist()
        if self._error() > POOR * self.total and len(plain) < self.most_terms - len(self.terms):
            # Many small effects stand out only when they are fitted together.
            self._add({(feature,): len(plain) for feature in plain}, regardless=True)
            self._grow()
        if len(self.terms) <= FEW_TERMS:
            self._doubt()

    def _doubt(self) -> None:
        """Tries to do without each variable. One that came in early may stand in for true terms."""
        owners, tried = self.features.owners, set[int]()
        while (left := set(self.variables().tolist()) - tried) and self.work < self.most_work:
            rival = copy.copy(self)
            rival.banned = self.banned | (owners == min(left))
            tried.add(min(left))
            rival._keep(np.array([not rival.banned[list(term)].any() for term in self.terms], bool))
            rival._refit()
            rival._grow(MENDING_STEPS)
            self.work = rival.work
            if rival._cost() < self._cost():
                self.__dict__ |= rival.__dict__ | {"banned": self.banned}
                self._grow()

    def _cost(self) -> float:
        """The length of a message that gives the terms and then the residuals, in half nats."""
        noise = self._noise(self._error(), 0)
        return float(len(self.y) * np.log(noise) + _entry(self.counts, len(self.terms)).sum())

    def _grow(self, steps: int = MOST_TERMS) -> None:
        for _ in range(steps):
            before = self._error()
            if before <= FINE_ENOUGH * self.total or self.work > self.most_work:
                break
            self._add(self._candidates())
            if self._error() > (1 - 1 / len(self.y)) * before:
                break

    def _error(self) -> float:
        return float(self.residuals @ self.residuals)

    def _candidates(self) -> dict[Term, int]:
        """The best of each class of terms, each with the number of terms that it is the best of."""
        plain = self.features.plain & ~self.banned
        used = np.isin(self.features.owners, self.variables())
        old: list[Term] = [(feature,) for feature in np.flatnonzero(plain & used).tolist()]
        new = [(feature,) for feature in np.flatnonzero(plain & ~used).tolist()]
        joint = [term for term in self.terms[::-1] if 1 < len(term) < MOST_ORDER]
        faces = {face for term in self.terms if len(term) > 1 for face in _faces(term)}
        return (
            self._scan(old + joint + new, plain & ~used, UNLIKELY)
            | self._scan(joint, plain & used, UNLIKELY)
            | self._scan([()], ~plain & ~used, UNLIKELY)
            | self._scan([()], ~plain & used)
            | self._scan(old, plain & used)
            | self._scan([()], plain)
            | dict.fromkeys(sorted(faces - set(self.terms))[:SHORTLIST], len(faces))
        )

    def _scan(
        self, parents: list[Term], partners: NDArray[np.bool_], odds: int = 1
    ) -> dict[Term, int]:
        """The parents times one more feature that correlate best with the residuals."""
        features, owners = np.flatnonzero(partners & ~self.banned), self.features.owners
        if not parents or not len(features):
            return {}
        parents = parents[
            : max(1, int(SCAN_SHARE * self.most_work // (len(features) * len(self.y))))
        ]
        left, right = _products(self.x, parents, np.float32), self.x[:, features]
        weighted = left * self.residuals.astype(np.float32)[:, None]
        scores = (weighted.T @ right) ** 2 / np.maximum(left.T**2 @ right**2, 1e-20)
        self.work += scores.size * len(self.y)
        for place in range(max(map(len, parents))):
            held = owners[[parent[place % len(parent)] for parent in parents]]
            scores[held[:, None] == owners[features]] = 0
        most = min(scores.size, SHORTLIST, SHORTLIST // 4 + 2 * len(self.terms))
        best = np.argpartition(-scores, most - 1, axis=None)[:most]
        rows, places = np.unravel_index(best[scores.flat[best] > 0], scores.shape)
        return {
            tuple(sorted((*parents[row], feature))): odds * scores.size
            for row, feature in zip(rows.tolist(), features[places].tolist(), strict=True)
        }

    def _add(self, classes: dict[Term, int], regardless: bool = False) -> None:
        """Takes in the best candidate, and then one by one those that are nearly as good."""
        candidates = sorted(classes.keys() - set(self.terms))
        if not candidates:
            return
        counts = np.array([classes[term] for term in candidates])
        new = _products(self.x, candidates)
        new -= new.mean(axis=0)
        across, among = self.columns.T @ new, new.T @ new
        left = among - across.T @ self.inverse @ across  # what the chosen terms do not span
        self.work += 2 * new.size * (len(candidates) + len(self.terms))
        lengths, pulls, error = left.diagonal().copy(), self.residuals @ new, self._error()
        least, n_telling = LEAST_NEW * among.diagonal() + 1e-6, self._n_telling()
        factors = np.empty((len(candidates), len(candidates)))
        chosen: list[int] = []
        enough = 0.0
        while (size := len(self.terms) + len(chosen)) < self.most_terms:
            gains = np.where(lengths > least, pulls**2 / np.maximum(lengths, least), 0)
            noises, entries = self._noise(error - gains, size + 1), _entry(counts, size)
            real = gains > (0 if regardless else entries * noises)
            if not real.any():
                break
            best = int(np.where(real, -n_telling * np.log(noises) - entries, -np.inf).argmax())
            if gains[best] < enough and not regardless:
                break
            enough, error = max(enough, NEARLY_AS_GOOD * gains[best]), error - gains[best]
            done, length = factors[: len(chosen)], lengths[best] ** 0.5
            factor = factors[len(chosen)] = (left[best] - done[:, best] @ done) / length
            pulls -= factor * pulls[best] / length
            lengths -= factor**2
            chosen.append(best)
        if chosen:
            self.terms = self.terms + [candidates[best] for best in chosen]
            self.counts = np.append(self.counts, counts[chosen])
            self.columns = np.hstack([self.columns, new[:, chosen]])
            across, among = across[:, chosen], among[np.ix_(chosen, chosen)]
            self.gram = np.block([[self.gram, across], [across.T, among]])
            self._refit()

    def _n_telling(self) -> float:
        """How many rows the error is spread over. In a few, many terms fit it by chance."""
        return float(min(len(self.y), 3 * self._error() ** 2 / (self.residuals**4).sum()))

    def _noise(self, error: ArrayLike, size: int) -> Floats:
        return np.maximum(error, FINE_ENOUGH * self.total / 10) / max(1, len(self.y) - size - 1)

    def _refit(self) -> None:
        """Solves for the weights, and drops the terms that later ones have made needless."""
        inverse = np.linalg.inv(self.gram + 1e-9 * np.diag(self.gram.diagonal()))
        weights = inverse @ (self.y @ self.columns)
        self.residuals = self.y - self.columns @ weights
        kept, error = np.ones(len(weights), np.bool_), self._error()
        while size := int(kept.sum()):
            losses = np.where(kept, weights**2 / np.where(kept, inverse.diagonal(), 1), np.inf)
            scores = losses / _entry(self.counts, size)
            worst = int(scores.argmin())
            if scores[worst] >= STAYING * self._noise(error, size):
                break
            pull = inverse[worst] / inverse[worst, worst]
            weights -= pull * weights[worst]
            inverse -= np.outer(pull, inverse[worst])
            kept[worst], error = False, error + losses[worst]
            self.work += 20 * inverse.size
        self.work += 4 * len(weights) ** 3
        self._keep(kept)
        self.inverse, self.weights = inverse[np.ix_(kept, kept)], weights[kept]
        self.residuals = self.y - self.columns @ self.weights

    def _keep(self, kept: NDArray[np.bool_]) -> None:
        self.terms = list(itertools.compress(self.terms, kept))
        self.counts, self.columns = self.counts[kept], self.columns[:, kept]
        self.gram = self.gram[np.ix_(kept, kept)]


def _entry(counts: NDArray[np.int64], n_chosen: int) -> Floats:
    """The squared t score that chance seldom gives. It falls as terms prove real."""
    return np.asarray(3 + 2 * np.log(np.maximum(2, counts / (1 + n_chosen))))


def _faces(term: Term) -> Iterator[Term]:
    return itertools.combinations(term, len(term) - 1)


def _products(x: NDArray[np.float32], terms: list[Term], dtype: type = np.float64) -> Floats:
    products: Floats = np.ones((len(x), len(terms)), dtype)
    for place in range(max(map(len, terms), default=0)):
        longer = [index for index, term in enumerate(terms) if len(term) > place]
        products[:, longer] *= x[:, [terms[index][place] for index in longer]]
    return products
