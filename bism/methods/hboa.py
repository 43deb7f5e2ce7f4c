"""Pelikan's hierarchical Bayesian optimization algorithm, with sporadic model building."""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import Any, Self, Unpack

from bism._ext.core.random import Random
from bism._ext.genetic.replacement import restricted_tournament
from bism._ext.population import Population
from bism._ext.workspace import Workspace
from bism.engine.generational import Breeder, Scored
from bism.engine.optimizer import SingleObjective
from bism.engine.result import Result
from bism.engine.settings import Options
from bism.methods.bayesian import NetworkBreeder, Selection, Window, checked_settings
from bism.methods.evolution import Evolutionary, Indices
from bism.problem import Direction
from bism.spaces import SpaceLike
from bism.strings import Packed


class HBOA(Evolutionary[Result], SingleObjective):
    """Learns a Bayesian network of the better strings, and samples their children from it.

    A child replaces the most similar string in a random window, if it is better. For N strings
    of l bits, a generation takes O(N l^2) time for each split of a tree, and O(l (N + l)) memory.

    - `population_size`: fixed if given; else it doubles, with a restart, when progress stops.
    - `selection`: binary "tournament", or "truncation" to the better half.
    - `rebuild_every`: generations from one structure to the next, with only the leaves refitted in
      between. The default is 1 for every 250 bits.
    - `window`: a number of members, "narrow" for min(l, N / 20) or "wide" for max(l, N / 20).
    - `clamp`: keeps each probability within [1 / l, 1 - 1 / l], which acts as mutation.
    - `extra_penalty`: added to log2(rows) / 2 for each leaf. The default is 0 up to 256 bits, and
      2 more for each doubling.
    - `decision_graphs`, `max_parents`: as in `learn_network`.
    """

    def __init__(
        self,
        n_bits: SpaceLike,
        *,
        direction: Direction | Sequence[Direction],
        population_size: int | None = None,
        selection: Selection = "tournament",
        rebuild_every: int | None = None,
        window: Window = "narrow",
        clamp: bool = True,
        extra_penalty: float | None = None,
        decision_graphs: bool = False,
        max_parents: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(n_bits, direction=direction, **options)
        self.settings = checked_settings(
            self.n_bits,
            population_size,
            selection,
            ceil(self.n_bits / 250) if rebuild_every is None else rebuild_every,
            window,
            clamp,
            extra_penalty,
            decision_graphs,
            max_parents,
        )

    @classmethod
    def paper(cls, n_bits: SpaceLike, *, direction: Direction, **settings: Any) -> Self:
        """The published variant: a new structure in every generation, probabilities as counted,
        the usual penalty, and no cache.
        """
        preset = {"rebuild_every": 1, "clamp": False, "extra_penalty": 0}
        return cls._published(n_bits, {"direction": direction} | preset | settings)

    def _breeder(self, random: Random, n_threads: int | None) -> Breeder:
        return _Breeder(self.settings, self.n_bits, random, n_threads)


class _Breeder(NetworkBreeder):
    largest_size = 65_536

    def patience(self) -> float:
        return max(50, self.n_bits / 2) if self.fixed_size else 8 + sqrt(self.n_bits)

    def children_of(self, members: Scored) -> Packed:
        strings = Population.from_packed(self.selected(members).strings, self.n_bits)
        self.network = self.model_of(strings, None if self.rebuild_is_due else self.network)
        return self.sample([self.network], [self.size])

    def survivors_of(self, pool: Scored) -> Indices:
        standings = self.standings_of(pool)
        with Workspace("replacement") as workspace:
            return restricted_tournament(
                pool.strings, standings, self.size, self.window, self.random, workspace
            )
