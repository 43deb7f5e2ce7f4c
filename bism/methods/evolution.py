"""The life of a population: its start, its migrants, and when it has converged or is too small."""

from abc import abstractmethod
from math import isqrt
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism._ext.core.threads import thread_count
from bism._ext.genetic.ordering import best_first, grade
from bism._ext.variation import mutate
from bism._ext.workspace import Workspace
from bism.checks import check_int
from bism.engine.generational import Breeder, Generational, Scored
from bism.engine.optimizer import ResultType
from bism.spaces import SpaceLike
from bism.strings import Floats, Packed

Indices: TypeAlias = NDArray[np.intc]

MAX_POPULATION_SIZE = 1_000_000
MAX_POPULATION_BITS = 2**32
MAX_SELF_SIZED_BITS = 2**26
GENERATIONS_PER_CHECK = 4


def check_population_size(population_size: int | None, n_bits: int) -> int | None:
    if population_size is None:
        return None
    most = min(MAX_POPULATION_SIZE, MAX_POPULATION_BITS // n_bits)
    return check_int("population_size", population_size, 2, most)


class Evolution(Breeder):
    """A subclass says how to breed children and who survives.

    Without a fixed size, a population that has stopped improving makes way for a random one of
    twice its size, up to a cap. The engine keeps the best strings of the earlier ones.
    """

    first_size_per_root_bit: ClassVar[int] = 8
    largest_size: ClassVar[int]
    mutates: bool  # whether a child can differ from members that are all the same
    _founders: Scored | None  # the strings of a population that is not complete yet

    def __init__(
        self, n_bits: int, fixed_size: int | None, random: Random, n_threads: int | None
    ) -> None:
        self.n_bits, self.random, self.n_threads = n_bits, random, thread_count(n_threads)
        self.fixed_size = fixed_size
        self.members: Scored | None = None
        self._begin(fixed_size or max(48, self.first_size_per_root_bit * isqrt(n_bits)))

    @abstractmethod
    def children_of(self, members: Scored) -> Packed:
        """As many children as there are members."""

    @abstractmethod
    def survivors_of(self, pool: Scored) -> Indices:
        """The next members, from a pool of the `size` present ones and then the newcomers."""

    @abstractmethod
    def patience(self) -> float:
        """After this many generations without progress, the population has converged."""

    def standings_of(self, scored: Scored) -> Indices:
        """A whole number for each string; lower is better."""
        with Workspace("ranking") as workspace:
            standings: Indices = grade(scored.fitness, scored.violation, workspace)[0]
        return standings

    def step(self, children: Scored, migrants: Scored) -> Packed | None:
        newcomers = children.join(migrants) if len(migrants) else children
        if self._founders is not None:
            newcomers = self._founders.join(newcomers)
        if self.members is not None and self.generation >= 0:
            pool = self.members.join(newcomers)
            self.members = pool.take(self.survivors_of(pool))
        elif len(newcomers) < self.size:
            self._founders = newcomers
            return self._fill_up(newcomers)
        else:
            self.members, self._founders = self.best_of(newcomers, self.size), None
        self.generation += 1
        if self._has_converged(self.members):
            if self.fixed_size:
                return None
            self._begin(2 * self.size)
            return self.random.strings(self.size, self.n_bits)
        return self.children_of(self.members)

    def _begin(self, size: int) -> None:
        cap = min(self.largest_size, 256 * self.n_bits, MAX_SELF_SIZED_BITS // self.n_bits)
        self.size = self.fixed_size or min(size, cap)
        self.generation = -1  # until the population is complete
        self._founders = None
        self._records: Floats | None = None
        self._last_progress = 0

    def _fill_up(self, founders: Scored) -> Packed:
        """Random strings, and up to a quarter of a population of variations of the best founders.

        Without those, one good initial string would have only random ones to mate with.
        """
        strings = self.random.strings(self.size - len(founders), self.n_bits)
        if len(founders):
            variations = strings[: self.size // 4]
            best = self.best_of(founders, max(1, self.size // 16)).strings
            variations[:] = np.resize(best, variations.shape)
            mutate(variations, self.n_bits, self.random)
        return strings

    def best_of(self, scored: Scored, count: int) -> Scored:
        if len(scored) <= count:
            return scored
        standings = self.standings_of(scored)
        with Workspace("selection") as workspace:
            return scored.take(best_first(standings, self.random, workspace)[:count])

    def _has_converged(self, members: Scored) -> bool:
        """Progress is a new record for the best or the median of an objective or the violation."""
        if self.generation % GENERATIONS_PER_CHECK:
            return False
        if not self.mutates:
            # Under noise, clones alone would go on setting records.
            clones = np.count_nonzero((members.strings == members.strings[0]).all(axis=1))
            if clones == self.size or (2 * clones > self.size and not self.fixed_size):
                return True
        values = np.vstack((-members.violation, members.fitness.T))
        values[1:, members.violation > 0] = -np.inf
        values.sort()
        marks = values[:, [len(members) // 2, -1]]
        if self._records is None or self._records.shape != marks.shape:
            self._records, self._last_progress = marks, self.generation
        elif (marks > self._records).any():
            self._records, self._last_progress = np.maximum(marks, self._records), self.generation
        return self.generation - self._last_progress >= self.patience()


class Evolutionary(Generational[ResultType]):
    """An optimizer whose breeder is an `Evolution`."""

    @property
    def population(self) -> Any:
        """The current points, as `ask` gives them; none until a first generation has its values."""
        breeder = self._current_breeder
        members = breeder.members if isinstance(breeder, Evolution) else None
        none = np.empty((0, self.space.variables.n_words), np.uint64)
        return self.space.points(
            none if members is None else members.strings, self._options["dtype"]
        )

    @classmethod
    def _published(cls, n_bits: SpaceLike, settings: dict[str, Any]) -> Self:
        optimizer = cls(n_bits, **settings)
        optimizer._cached = False  # the papers count repeated strings
        return optimizer
