"""Fits each kind of model, and explains by the one that best predicts points it has not seen."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from bism._ext.core.variables import Variables
from bism.engine.evaluations import Evaluations
from bism.engine.explain.features import Features, Layout, Shares, n_features, shares_of_bits
from bism.engine.explain.gaussian import Gaussian
from bism.engine.explain.holdout import Holdout, Rows
from bism.engine.explain.stepwise import Stepwise
from bism.spaces import Space
from bism.strings import Floats

LEAST_EXPLAINED = 0.4  # below it the model's faults outweigh what it knows
ROUNDING = 1e-12  # of the variance
FEWEST_POINTS = 12
MOST_POINTS = 4000
MOST_CELLS = 2 * 10**7  # points times features
MOST_VARIABLES = 20_000  # beyond, too few points fit in those cells
MOST_PRODUCTS = 10**6  # into which the search's polynomial is multiplied out
MOST_WORK = 6e10  # multiplications in all the stepwise fits: a few seconds

# The Gaussian process takes the cube of its points, so it runs only where it may be needed.
GOOD_ENOUGH = 0.95
CLEARLY_BETTER = 0.03  # at a tie the polynomial wins, since it names fewer variables
MOST_GAUSSIAN_POINTS = 600
MOST_GAUSSIAN_VARIABLES = 500


class Explanation(NamedTuple):
    explained: float | None  # None if there was nothing to fit
    importance: dict[Any, float] | None = None
    interactions: dict[tuple[Any, Any], float] | None = None


class Model(Protocol):
    def predict(self, rows: Rows) -> Floats: ...
    def shares(self) -> Shares: ...


def explain(
    space: Space, log: Evaluations, objective: int, terms: Mapping[tuple[Any, ...], float] | None
) -> Explanation:
    """`terms` is the search's own polynomial, if it matched every value that it was tried on."""
    if space.variables.count > MOST_VARIABLES:
        return Explanation(None)
    layout, names = Layout(*space.variables.layout()), space.names
    explained: float | None = 1.0
    if terms and any(terms) and sum(2 ** len(term) for term in terms) <= MOST_PRODUCTS:
        places = {name: place for place, name in enumerate(names)}
        by_place = {tuple(places[name] for name in term): terms[term] for term in terms}
        shares: Shares | None = shares_of_bits(layout, by_place)
    else:
        explained, shares = _best_model(space.variables, layout, log, objective)
    if shares is None:
        return Explanation(explained)
    order = np.argsort(-shares.variables, kind="stable").tolist()
    pairs = sorted(shares.pairs.items(), key=lambda item: (-item[1], item[0]))
    return Explanation(
        explained,
        {names[i]: min(1.0, float(shares.variables[i])) for i in order},
        {(names[a], names[b]): min(1.0, share) for (a, b), share in pairs if share > ROUNDING},
    )


def _best_model(
    variables: Variables, layout: Layout, log: Evaluations, objective: int
) -> tuple[float | None, Shares | None]:
    strings, means, _ = log.by_point(np.isfinite(log.values[:, objective]))
    rows = _sample(len(strings), min(MOST_POINTS, MOST_CELLS // n_features(layout)))
    values = means[rows, objective]
    if len(rows) < FEWEST_POINTS or values.min() == values.max():
        return None, None
    values = values / np.abs(values).max()  # so that no square overflows
    values = (values - values.mean()) / values.std()
    indices = variables.indices(strings[rows])
    features = Features(layout, indices)
    holdout = Holdout(features.points(), values)
    folds, fitted = holdout.folds, dict[bytes, Stepwise]()

    def stepwise(rows: Rows) -> Stepwise:
        if rows.tobytes() not in fitted:
            fitted[rows.tobytes()] = Stepwise(features, rows, values, MOST_WORK / (1 + len(folds)))
        return fitted[rows.tobytes()]

    def narrow(rows: Rows) -> Gaussian:
        return Gaussian(layout, stepwise(rows).variables(), indices, rows, values)

    def wide(rows: Rows) -> Gaussian:
        return Gaussian(layout, np.unique(features.owners), indices, rows, values)

    def score(fit: Callable[[Rows], Model]) -> float:
        return holdout.explained(lambda rows, tested: fit(rows).predict(tested))

    best: Callable[[Rows], Model] = stepwise
    explained = score(stepwise)
    if len(rows) <= MOST_GAUSSIAN_POINTS and variables.count <= MOST_GAUSSIAN_VARIABLES:
        for fit in (narrow, wide):
            if explained < GOOD_ENOUGH and (rival := score(fit)) > explained + CLEARLY_BETTER:
                best, explained = fit, rival
    if explained < LEAST_EXPLAINED:
        return max(0.0, explained), None
    rows = np.arange(len(values))
    return explained, best(rows if len(folds) > 1 else rows[~folds[0]]).shares()


def _sample(count: int, most: int) -> Rows:
    """The first points, which a search spreads most widely, and an even sample of the rest."""
    if count <= most:
        return np.arange(count)
    rest = np.linspace(most // 2, count - 1, most - most // 2)
    return np.concatenate([np.arange(most // 2), rest.astype(np.intp)])
