"""The base of methods that work a generation at a time."""

from abc import ABC, abstractmethod
from collections import deque
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bism._ext.core.random import Random
from bism._ext.engine.search import Generations, Search
from bism.engine.optimizer import Optimizer, ResultType
from bism.engine.settings import Options
from bism.measuring import ModelBuild, measure
from bism.strings import Floats, Packed


@dataclass(frozen=True, eq=False, slots=True)
class Scored:
    """Strings with their values."""

    strings: Packed
    fitness: Floats  # (k, objectives); larger is better; -inf where failed or rejected
    violation: Floats  # 0 where feasible, inf where failed

    def __len__(self) -> int:
        return len(self.violation)

    def take(self, indices: NDArray[np.integer[Any]]) -> "Scored":
        return Scored(
            self.strings.take(indices, axis=0),
            self.fitness.take(indices, axis=0),
            self.violation.take(indices),
        )

    def join(self, other: "Scored") -> "Scored":
        # Until a string gets values, the number of objectives is unknown and `fitness` has one.
        width = max(self.fitness.shape[1], other.fitness.shape[1])
        fitness = np.empty((len(self) + len(other), width))
        fitness[: len(self)], fitness[len(self) :] = self.fitness, other.fitness
        return Scored(
            np.concatenate((self.strings, other.strings)),
            fitness,
            np.concatenate((self.violation, other.violation)),
        )


class Breeder(ABC):
    """Turns the values of one generation into the strings of the next.

    A step that is interrupted runs again from a shallow copy made before it, so it must rebind
    attributes and leave the objects that they held unchanged.
    """

    blocks: list[list[int]] | None = None  # the linkage last learned

    @abstractmethod
    def step(self, children: Scored, migrants: Scored) -> Packed | None:
        """The next strings, or None when a population of fixed size has converged."""


class _Stepper:
    """Makes each step all or nothing, and keeps its model builds."""

    def __init__(self, breeder: Breeder, random: Random, builds: deque[ModelBuild]) -> None:
        self.breeder = breeder
        self._generator = random.generator
        self._builds = builds

    def __call__(
        self, children: tuple[Packed, Floats, Floats], migrants: tuple[Packed, Floats, Floats]
    ) -> Packed | None:
        before, random_state = copy(self.breeder), self._generator.bit_generator.state
        try:
            with measure() as builds:
                strings = self.breeder.step(Scored(*children), Scored(*migrants))
            self._builds.extend(builds)
        except BaseException:
            self.breeder, self._generator.bit_generator.state = before, random_state
            raise
        return strings


class Generational(Optimizer[ResultType]):
    """An optimizer that drives a `Breeder`."""

    _patience_per_bit = 1000
    _stepper: _Stepper | None = None

    @abstractmethod
    def _breeder(self, random: Random, n_threads: int | None) -> Breeder: ...

    @property
    def _current_breeder(self) -> Breeder | None:
        return None if self._stepper is None else self._stepper.breeder

    def _search(self, random: Random, options: Options) -> Search:
        self._stepper = _Stepper(self._breeder(random, options["n_threads"]), random, self._builds)
        self._generations = Generations(self.space.variables, self._stepper)
        return self._generations

    def _blocks(self) -> list[list[int]] | None:
        blocks = None if self._stepper is None else self._stepper.breeder.blocks
        return None if blocks is None else self._generations.of_variables(blocks)
