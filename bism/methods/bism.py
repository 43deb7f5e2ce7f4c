"""The genetic algorithm of Aporntewan and Chongstitvatana's simultaneity-matrix paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism._ext.genetic.selection import rank_space
from bism._ext.population import Population
from bism._ext.variation import block_crossover, mutate
from bism._ext.workspace import Workspace
from bism.checks import check_choice, check_flag, check_int, check_real
from bism.engine.generational import Breeder, Scored
from bism.engine.optimizer import SingleObjective
from bism.engine.result import Result
from bism.engine.settings import Options
from bism.linkage import building_blocks
from bism.methods.evolution import Evolution, Evolutionary, Indices, check_population_size
from bism.problem import Direction
from bism.seeds import frozen
from bism.spaces import SpaceLike
from bism.strings import Floats, Packed

SURVIVOR_BATCHES = 6
MAX_BISM_BITS = 50_000  # finding the blocks then takes seconds
BITS_PER_REBUILD = 1000  # keeps the blocks' cost near that of choosing the survivors


@dataclass(frozen=True)
class Settings:
    population_size: int | None
    alpha: float
    selection: Literal["uniform", "roulette"]
    acceptance: float
    keep_constant: bool
    mutants: float
    rebuild_every: int


class BISM(Evolutionary[Result], SingleObjective):
    """Finds building blocks by SMC and PAR, and crosses whole blocks over.

    Survivors are chosen by Winston's rank-space method, for fitness and diversity together.
    For N strings of l bits, a generation takes O(N l (N + l)) time and O(N l) memory.

    - `population_size`: fixed if given; else it doubles, with a restart, when progress stops.
    - `alpha`: PAR's tolerance. 0 gives plain uniform crossover.
    - `selection`: of parents, "uniform" or "roulette".
    - `acceptance`: the chance that a rank-space pick takes the best string that is left.
    - `keep_constant`: whether PAR sees the columns that have converged.
    - `mutants`: the share of children that are the best string with a few bits flipped.
    - `rebuild_every`: generations that use the same blocks. The default is 1 for every 1,000 bits.
    """

    def __init__(
        self,
        n_bits: SpaceLike,
        *,
        direction: Direction | Sequence[Direction],
        population_size: int | None = None,
        alpha: float = 0.75,
        selection: Literal["uniform", "roulette"] = "uniform",
        acceptance: float = 1.0,
        keep_constant: bool = False,
        mutants: float = 0.05,
        rebuild_every: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(n_bits, direction=direction, **options)
        check_int("n_bits", self.n_bits, 1, MAX_BISM_BITS)
        if rebuild_every is None:
            rebuild_every = ceil(self.n_bits / BITS_PER_REBUILD)
        self.settings = Settings(
            check_population_size(population_size, self.n_bits),
            check_real("alpha", alpha, 0, 1),
            check_choice("selection", selection, ("uniform", "roulette")),
            check_real("acceptance", acceptance, 0.01, 1),
            check_flag("keep_constant", keep_constant),
            check_real("mutants", mutants, 0, 1),
            check_int("rebuild_every", rebuild_every, 1),
        )

    @classmethod
    def paper(cls, n_bits: SpaceLike, *, direction: Direction, **settings: Any) -> Self:
        """The published variant: roulette, `acceptance` 0.667, constant columns kept, no mutants,
        new blocks in every generation, and no cache.
        """
        preset = {"selection": "roulette", "acceptance": 0.667, "keep_constant": True, "mutants": 0}
        preset["rebuild_every"] = 1
        return cls._published(n_bits, {"direction": direction} | preset | settings)

    def _breeder(self, random: Random, n_threads: int | None) -> Breeder:
        return _Breeder(self.settings, self._signs[0] > 0, self.n_bits, random, n_threads)


class _Breeder(Evolution):
    largest_size = 4096  # a survivor costs time in proportion to the population

    def __init__(
        self,
        settings: Settings,
        maximizing: bool,
        n_bits: int,
        random: Random,
        n_threads: int | None,
    ) -> None:
        super().__init__(n_bits, settings.population_size, random, n_threads)
        self.settings, self.maximizing = settings, maximizing
        self.mutates = settings.mutants > 0

    def patience(self) -> float:
        return max(100, self.n_bits) if self.fixed_size else 8 + 3 * sqrt(self.n_bits)

    def children_of(self, members: Scored) -> Packed:
        if self.blocks is None or self.generation % self.settings.rebuild_every == 0:
            self.blocks = building_blocks(
                Population.from_packed(members.strings, self.n_bits),
                self.settings.alpha,
                seed=self.random.generator.bit_generator.random_raw(),
                keep_constant=self.settings.keep_constant,
                n_threads=self.n_threads,
            )
        parents = members.strings.take(self._parents(members), axis=0)
        with Workspace("crossover") as workspace:
            children = block_crossover(parents, self.blocks, self.n_bits, self.random, workspace)
        if self.mutates:
            # Rank-space selection puts the fittest first, but has not yet seen a new population.
            best = (members if self.generation else self.best_of(members, 1)).strings[0]
            mutants = children[: ceil(self.settings.mutants * self.size)]
            mutants[:] = best
            mutate(mutants, self.n_bits, self.random)
        return children[: self.size]

    def survivors_of(self, pool: Scored) -> Indices:
        standings = self.standings_of(pool)
        with Workspace("replacement") as workspace:
            return rank_space(
                pool.strings,
                standings,
                self.size,
                ceil(self.size / SURVIVOR_BATCHES),
                self.settings.acceptance,
                self.random,
                workspace,
                self.n_threads,
            )

    def _parents(self, members: Scored) -> NDArray[np.intp]:
        count, generator = self.size + self.size % 2, frozen(self.random.generator.bit_generator)
        if self.settings.selection == "uniform":
            return generator.permutation(count) % self.size
        wheel = self._shares(members).cumsum()
        spins: Floats = generator.random_sample(count) * wheel[-1]
        return wheel[:-1].searchsorted(spins, side="right")

    def _shares(self, members: Scored) -> Floats:
        """The raw fitness where that can be a share; else how many strings are no better."""
        fitness = members.fitness[:, 0]
        usable = self.maximizing and not members.violation.any() and fitness.min() >= 0
        if usable and 0 < fitness.max() < np.inf:
            shares: Floats = fitness / fitness.max()
            return shares
        standings = self.standings_of(members)
        return (self.size - np.sort(standings).searchsorted(standings)).astype(np.float64)
