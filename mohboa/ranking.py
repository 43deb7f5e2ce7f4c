"""NSGA-II's order: non-dominated fronts, then crowding."""

from typing import NamedTuple

import moocore
import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism._ext.genetic.crowding import (
    crowded_standings,
    crowding_distances,
    distinct_points,
    rank_few,
)
from bism._ext.genetic.ordering import grade
from bism._ext.workspace import Workspace
from bism.strings import Floats


class Ranking(NamedTuple):
    """One entry per string."""

    points: NDArray[np.intc]  # strings with equal values, or equal violations, share a number
    ranks: NDArray[np.intc]  # 0 on the front; infeasible strings come last, by their violation
    crowding: Floats
    standings: NDArray[np.intc]  # by rank and then by crowding; lower is better


def rank(fitness: Floats, violation: Floats, random: Random) -> Ranking:
    """Ranks k strings in O(k) memory. Larger fitness is better, and may be infinite.

    moocore sees only the distinct feasible points, as grades: so it meets no infinity, and no
    two values that differ only by rounding.
    """
    with Workspace("ranking") as workspace:
        grades = grade(fitness, violation, workspace)
        points, fronts, feasible = distinct_points(grades, workspace)
        if not rank_few(feasible, fronts, workspace):
            fronts[: len(feasible)] = moocore.pareto_rank(feasible)
        ranks = fronts.take(points, out=workspace.array(len(points), np.intc))
        crowding = crowding_distances(fitness, grades, ranks, random, workspace)
        return Ranking(points, ranks, crowding, crowded_standings(ranks, crowding, workspace))
