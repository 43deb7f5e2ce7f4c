"""The default method."""

from bism._ext.core.random import Random
from bism._ext.engine.search import Search
from bism._ext.hybrid.scheduler import Scheduler
from bism.engine.optimizer import Optimizer, ResultType, SingleObjective
from bism.engine.result import Result, Terms
from bism.engine.settings import Options
from bism.engine.workers.capacity import default_batch_size
from bism.methods.parts import part_classes
from bism.spaces import Space

SMALL_BUDGET = 2000  # evaluations; whoever allows so few finds them dearer than the search's time


def is_costly(max_evaluations: int | None, space: Space) -> bool:
    """What `costly` is when it is left out."""
    return space.is_named if max_evaluations is None else max_evaluations <= SMALL_BUDGET


class HybridSearch(Optimizer[ResultType]):
    """The hybrid, for any number of objectives."""

    _patience_per_bit = 300
    _without: tuple[str, ...] = ()  # parts left out, to measure what each earns
    _scheduler: Scheduler | None = None

    def _settled(self, settings: Options) -> Options:
        costly = settings["costly"]
        if costly is None:
            costly = is_costly(settings["max_evaluations"], self.space)
        # A costly run with no batch_size follows its workers from call to call.
        batch_size = settings["batch_size"] if costly else default_batch_size(self.n_bits, settings)
        return settings | {"costly": costly, "batch_size": batch_size}

    def _search(self, random: Random, options: Options) -> Search:
        self._scheduler = Scheduler(
            self.space.variables,
            random,
            options["batch_size"] or 1,
            bool(options["noisy"]),
            bool(options["costly"]),
            self._builds,
            part_classes(self._without),
        )
        return self._scheduler

    def _blocks(self) -> list[list[int]] | None:
        return None if self._scheduler is None else self._scheduler.blocks

    def _terms(self) -> list[Terms] | None:
        return None if self._scheduler is None else self._scheduler.terms

    def _terms_checked(self) -> int:
        return 0 if self._scheduler is None else self._scheduler.terms_checked


class Hybrid(HybridSearch[Result], SingleObjective):
    """Climbs, groups bits level by level, mixes, and fits a polynomial if one comes close.

    It has nothing to tune, and keeps `batch_size` strings out at once.

    >>> optimizer = bism.Hybrid(100, direction="maximize", seed=1)
    >>> strings = optimizer.ask()
    >>> optimizer.tell(strings, strings.sum(axis=1))
    """
