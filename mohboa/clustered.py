"""The multiobjective hBOA of Pelikan, Sastry and Goldberg, with Piasecki's sporadic rebuilds."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt, sqrt
from typing import Any, Literal, Self, TypeAlias, Unpack, get_args

import numpy as np

from bism._ext.core.random import Random
from bism._ext.genetic.kmeans import k_means, nearest_centres, unit_coordinates
from bism._ext.genetic.ordering import best_first, grade
from bism._ext.genetic.replacement import restricted_tournament
from bism._ext.population import Population
from bism._ext.workspace import Workspace
from bism.checks import check_choice, check_flag, check_int
from bism.engine.generational import Breeder, Scored
from bism.engine.settings import Options
from bism.methods.bayesian import NetworkBreeder, Selection, Settings, Window, checked_settings
from bism.methods.evolution import MAX_POPULATION_SIZE, Evolutionary, Indices
from bism.network import Network
from bism.problem import Direction
from bism.spaces import SpaceLike
from bism.strings import Floats, Packed
from mohboa.optimizer import MultiObjective
from mohboa.ranking import rank
from mohboa.result import Result

Replacement: TypeAlias = Literal["spreading", "restricted", "elitist"]

K_MEANS_ROUNDS = 20


@dataclass(frozen=True)
class FrontSettings(Settings):
    n_clusters: int
    replacement: Replacement
    scale_objectives: bool
    extend_front: bool


class MOHBOA(Evolutionary[Result], MultiObjective):
    """hBOA with NSGA-II's ranking, and one network for each cluster in objective space.

    Give `directions`, one per objective, or one `direction` for all. Beside `HBOA`'s settings:

    - `rebuild_every`: about sqrt(n_bits) / 2 by default.
    - `n_clusters`: for k-means. Those that stay empty are left out.
    - `replacement`: "restricted" is restricted tournament replacement by rank and crowding;
      "spreading" is the same, but within a rank it moves strings from common points to rare ones;
      "elitist" is NSGA-II's.
    - `scale_objectives`: whether k-means gives every objective the same range.
    - `extend_front`: the cluster that leads in an objective learns from its better half in that
      objective only, which pushes the ends of the front outward.
    """

    def __init__(
        self,
        n_bits: SpaceLike,
        *,
        direction: Direction | Sequence[Direction] | None = None,
        directions: Sequence[Direction] | None = None,
        population_size: int | None = None,
        n_clusters: int = 8,
        selection: Selection = "tournament",
        replacement: Replacement = "spreading",
        rebuild_every: int | None = None,
        window: Window = "narrow",
        clamp: bool = True,
        extra_penalty: float | None = None,
        scale_objectives: bool = True,
        extend_front: bool = True,
        decision_graphs: bool = False,
        max_parents: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(n_bits, direction=direction, directions=directions, **options)
        shared = checked_settings(
            self.n_bits,
            population_size,
            selection,
            (isqrt(self.n_bits) + 1) // 2 if rebuild_every is None else rebuild_every,
            window,
            clamp,
            extra_penalty,
            decision_graphs,
            max_parents,
        )
        self.settings = FrontSettings(
            **vars(shared),
            n_clusters=check_int("n_clusters", n_clusters, 1, MAX_POPULATION_SIZE),
            replacement=check_choice("replacement", replacement, get_args(Replacement)),
            scale_objectives=check_flag("scale_objectives", scale_objectives),
            extend_front=check_flag("extend_front", extend_front),
        )

    @classmethod
    def paper(cls, n_bits: SpaceLike, *, n_clusters: int, **settings: Any) -> Self:
        """The published variant: a wide window, replacement by rank and crowding, probabilities
        as counted, a new structure in every generation, and no cache.

        The paper gives no `n_clusters`. The size of the true front works.
        """
        preset = {
            "n_clusters": n_clusters,
            "replacement": "restricted",
            "window": "wide",
            "clamp": False,
            "extra_penalty": 0,
            "extend_front": False,
            "rebuild_every": 1,
        }
        return cls._published(n_bits, preset | settings)

    def _breeder(self, random: Random, n_threads: int | None) -> Breeder:
        return _Breeder(self.settings, self.n_bits, random, n_threads)


class _Breeder(NetworkBreeder):
    first_size_per_root_bit = 16
    largest_size = 16_384
    settings: FrontSettings

    def __init__(
        self, settings: FrontSettings, n_bits: int, random: Random, n_threads: int | None
    ) -> None:
        super().__init__(settings, n_bits, random, n_threads)
        # The networks of the last rebuild, and the centres of their clusters then.
        self.structures: list[Network] = []
        self.centres: Floats = np.empty((0, 0))

    def patience(self) -> float:
        return max(100, 2 * self.n_bits) if self.fixed_size else 8 + 4 * sqrt(self.n_bits)

    def standings_of(self, scored: Scored) -> Indices:
        return rank(scored.fitness, scored.violation, self.random).standings

    def children_of(self, members: Scored) -> Packed:
        selected = self.selected(members)
        with Workspace("clustering") as workspace:
            clusters, centres = self._clusters_of(selected, workspace)
        strings = Population.from_packed(selected.strings, self.n_bits)
        networks = self._models_of([strings._take(cluster) for cluster in clusters], centres)
        self.network = networks[max(range(len(clusters)), key=lambda c: len(clusters[c]))]
        # The clusters take turns at the children that are left over.
        share, left_over = divmod(self.size, len(networks))
        turns = [(c + self.generation) % len(networks) for c in range(len(networks))]
        return self.sample(networks, [share + (turn < left_over) for turn in turns])

    def survivors_of(self, pool: Scored) -> Indices:
        ranking = rank(pool.fitness, pool.violation, self.random)
        replacement = self.settings.replacement
        with Workspace("replacement") as workspace:
            if replacement == "elitist":
                return best_first(ranking.standings, self.random, workspace)[: self.size]
            spread = (ranking.ranks, ranking.points) if replacement == "spreading" else (None, None)
            return restricted_tournament(
                pool.strings,
                ranking.standings,
                self.size,
                self.window,
                self.random,
                workspace,
                *spread,
            )

    def _clusters_of(self, selected: Scored, workspace: Workspace) -> tuple[list[Indices], Floats]:
        settings = self.settings
        points = unit_coordinates(selected.fitness, settings.scale_objectives, workspace)
        clusters, centres = k_means(points, settings.n_clusters, K_MEANS_ROUNDS, workspace)
        if settings.extend_front:
            grades = grade(selected.fitness, selected.violation, workspace)
            ends = centres.argmax(axis=0).tolist()
            for objective, end in enumerate(ends):
                if ends.count(end) == 1:
                    order = best_first(
                        grades[objective].take(clusters[end]), self.random, workspace
                    )
                    clusters[end] = clusters[end].take(order[: len(order) // 2 + 1])
        return clusters, centres

    def _models_of(self, clusters: list[Population], centres: Floats) -> list[Network]:
        # The centres gain axes when a first string has values: rejected ones have none.
        if self.rebuild_is_due or centres.shape[1] != self.centres.shape[1]:
            self.structures = [self.model_of(strings, None) for strings in clusters]
            self.centres = centres
            return self.structures
        nearest = nearest_centres(centres, self.centres)
        return [
            self.model_of(strings, self.structures[earlier])
            for strings, earlier in zip(clusters, nearest, strict=True)
        ]
