"""The functions of single variables whose products make a model, and the variance they share."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bism.strings import Floats

MOST_LEVELS = 16  # values of one variable that get an effect of their own: the commonest
DEGREE = 3  # of the trend along an ordered variable
STEPS = 8  # an ordered variable may also jump at the edges of so many equal stretches
GRID = 256  # values that stand for a longer ordered range


class Layout(NamedTuple):
    """What `Variables.layout` gives."""

    sizes: list[int]
    ordered: list[bool]
    subsets: list[tuple[int, int, int, int]]


class Shares(NamedTuple):
    """Of a model's variance over the whole space: Sobol's total indices."""

    variables: Floats
    pairs: dict[tuple[int, int], float]


class Features:
    """`columns` has a row for each point, and each column has mean 0 and variance 1 over them."""

    def __init__(self, layout: Layout, indices: NDArray[np.int64]) -> None:
        self.layout = layout
        columns, self.means, self.spreads, owners, plain = [], [], [], [], []
        for variable, values in enumerate(indices.T):
            size, ordered = layout.sizes[variable], layout.ordered[variable]
            seen, places, counts = np.unique(values, return_inverse=True, return_counts=True)
            commonest = seen[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
            grid, weights = _whole_range(layout, variable, commonest)
            table = _table(np.concatenate([seen, grid]), size, ordered, commonest)
            table -= counts @ table[: len(seen)] / len(values)
            deviations = np.sqrt(counts @ table[: len(seen)] ** 2 / len(values))
            varying = np.flatnonzero(deviations > 1e-12)
            table = table[:, varying] / deviations[varying]
            means = weights @ table[len(seen) :]
            columns.append(table[places].astype(np.float32))
            self.means += means.tolist()
            self.spreads += list((table[len(seen) :] - means).T * np.sqrt(weights))
            owners += [variable] * len(varying)
            plain += (varying < (2 if ordered and size > 2 else len(deviations))).tolist()
        self.columns = np.concatenate(columns, axis=1)
        self.owners = np.array(owners, np.intp)
        self.plain = np.array(plain, np.bool_)  # the likeliest shapes of each variable's effect

    def points(self) -> NDArray[np.float32]:
        """The rows, scaled so that two random points would lie at a squared distance of 1."""
        owners = self.owners[self.plain]
        variances = np.array([spread @ spread for spread in self.spreads])[self.plain]
        scales = 2 * variances * np.bincount(owners)[owners] * len(self.layout.sizes)
        return np.asarray(self.columns[:, self.plain] / np.sqrt(scales.clip(1e-20)), np.float32)

    def shares(self, terms: Mapping[tuple[int, ...], float]) -> Shares:
        return shares_of(self.layout, terms, self.owners.tolist(), self.means, self.spreads)


def n_features(layout: Layout) -> int:
    """At most."""
    return sum(
        1 if size == 2 else min(size, MOST_LEVELS) * (1 + ordered) + DEGREE * ordered
        for size, ordered in zip(layout.sizes, layout.ordered, strict=True)
    )


def _table(
    values: NDArray[np.int64], size: int, ordered: bool, levels: NDArray[np.int64]
) -> Floats:
    """Each feature of one variable at these values."""
    if size == 2:
        return values[:, None].astype(np.float64)
    if not ordered:
        return np.asarray(values[:, None] == levels, np.float64)
    places = values / (size - 1)
    trends = np.polynomial.legendre.legvander(2 * places - 1, min(DEGREE, size - 1))[:, 1:]
    if size <= MOST_LEVELS:
        return np.hstack([trends, values[:, None] > np.arange(size - 1), values[:, None] == levels])
    return np.hstack([trends, places[:, None] > np.arange(1, STEPS) / STEPS])


def _whole_range(
    layout: Layout, variable: int, levels: NDArray[np.int64]
) -> tuple[NDArray[np.int64], Floats]:
    """Values that stand for all of a variable's, and the share of the space behind each."""
    size = layout.sizes[variable]
    if size == 2:
        share = share_of_ones(layout, variable)
        return np.arange(2), np.array([1 - share, share])
    if layout.ordered[variable]:
        grid = np.linspace(0, size - 1, min(size, GRID)).round().astype(np.int64)
        return grid, np.full(len(grid), 1 / len(grid))
    return np.append(levels, -1), np.append(np.ones(len(levels)), size - len(levels)) / size


def share_of_ones(layout: Layout, variable: int) -> float:
    """An item of a subset is taken as chosen independently, at the rate of a typical subset."""
    for start, stop, least, most in layout.subsets:
        if start <= variable < stop:
            return min(most, max(least, (stop - start) / 2)) / (stop - start)
    return 0.5


def shares_of_bits(layout: Layout, terms: Mapping[tuple[int, ...], float]) -> Shares:
    """For a polynomial in variables that are 0 or 1."""
    means = [share_of_ones(layout, variable) for variable in range(len(layout.sizes))]
    spreads = [np.array([math.sqrt(mean * (1 - mean))]) for mean in means]
    return shares_of(layout, terms, list(range(len(layout.sizes))), means, spreads)


def shares_of(
    layout: Layout,
    terms: Mapping[tuple[int, ...], float],
    owners: list[int],
    means: list[float],
    spreads: list[Floats],
) -> Shares:
    """Splits a sum of products into parts that are uncorrelated, one for each set of variables.

    Over the whole space a feature has its mean, and its covariance with another of the same
    variable is the dot product of their spreads.
    """
    parts: dict[tuple[int, ...], dict[tuple[int, ...], float]] = defaultdict(
        lambda: defaultdict(float)
    )
    largest = max(map(abs, terms.values()), default=0) or 1
    for term, coefficient in terms.items():
        for order in range(1, len(term) + 1):
            for kept in itertools.combinations(sorted(term), order):
                weight = math.prod(means[feature] for feature in term if feature not in kept)
                parts[tuple(owners[f] for f in kept)][kept] += coefficient / largest * weight
    alone = {key[0]: _effect(parts.pop(key), spreads) for key in list(parts) if len(key) == 1}
    for start, stop, least, most in layout.subsets:
        if least == most:  # then only the differences between the items' effects mean anything
            items = [alone.get(item, np.zeros(1)) for item in range(start, stop)]
            effects = np.array([math.copysign(math.hypot(*item), item[-1]) for item in items])
            alone.update(enumerate((effects - effects.mean())[:, None], start))
    totals, pairs = np.zeros(len(layout.sizes)), defaultdict[tuple[int, int], float](float)
    for variable, effect in alone.items():
        totals[variable] = effect @ effect
    whole = totals.sum()
    for members, products in parts.items():
        covariances = np.ones((len(products), len(products)))
        for features in zip(*products, strict=True):
            rows = np.array([spreads[feature] for feature in features])
            covariances *= rows @ rows.T
        weights = np.array(list(products.values()))
        variance = float(weights @ covariances @ weights)
        whole += variance
        totals[list(members)] += variance
        for pair in itertools.combinations(members, 2):
            pairs[pair] += variance
    whole = float(whole) or 1
    return Shares(totals / whole, {pair: variance / whole for pair, variance in pairs.items()})


def _effect(products: dict[tuple[int, ...], float], spreads: list[Floats]) -> Floats:
    return np.asarray(sum(weight * spreads[feature] for (feature,), weight in products.items()))
