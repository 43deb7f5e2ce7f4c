"""The default method."""

from bism._ext.core.random import Random
from bism._ext.core.variables import Variables
from bism._ext.engine.search import Search
from bism._ext.hybrid.scheduler import Scheduler
from bism.engine.optimizer import Optimizer, ResultType, SingleObjective
from bism.engine.result import Result, Terms
from bism.engine.settings import Options
from bism.engine.workers.capacity import default_batch_size
from bism.methods.parts import part_classes


class HybridSearch(Optimizer[ResultType]):
    """The hybrid, for any number of objectives."""

    _patience_per_bit = 300
    _without: tuple[str, ...] = ()  # parts left out, to measure what each earns
    _scheduler: Scheduler | None = None

    def _search(self, random: Random, options: Options) -> Search:
        batch_size = default_batch_size(self.n_bits, options)
        self._scheduler = Scheduler(
            Variables.of_bits(self.n_bits),
            random,
            batch_size,
            options["noisy"],
            False,
            self._builds,
            part_classes(self._without),
        )
        return self._scheduler

    def _blocks(self) -> list[list[int]] | None:
        return None if self._scheduler is None else self._scheduler.blocks

    def _terms(self) -> list[Terms] | None:
        return None if self._scheduler is None else self._scheduler.terms


class Hybrid(HybridSearch[Result], SingleObjective):
    """Climbs, groups bits level by level, mixes, and fits an exact polynomial if there is one.

    It has nothing to tune, and keeps `batch_size` strings out at once.

    >>> optimizer = bism.Hybrid(100, direction="maximize", seed=1)
    >>> strings = optimizer.ask()
    >>> optimizer.tell(strings, strings.sum(axis=1))
    """
