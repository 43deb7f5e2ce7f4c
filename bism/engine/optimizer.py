"""The base of every method: ask, tell, run and the result."""

import sys
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from collections.abc import Sequence as SequenceOf
from time import perf_counter
from typing import Any, ClassVar, Generic, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bism._ext.core.random import Random
from bism._ext.engine.ledger import Ledger
from bism._ext.engine.outputs import Outputs
from bism._ext.engine.screen import Screen
from bism._ext.engine.search import Search
from bism._ext.engine.sequence import Sequence
from bism.checks import check_callable, check_flag, check_int, check_n_bits
from bism.engine.driver import drive
from bism.engine.reporting import RunState, single_result
from bism.engine.result import BaseResult, Result, StopReason, Terms
from bism.engine.settings import DEFAULTS, LASTING, STEERING, Options, check_together, checked
from bism.measuring import ModelBuild
from bism.problem import Direction, Function, Problem, direction_signs, same_directions
from bism.seeds import random_from, resolve_seed
from bism.strings import pack_strings

CACHE_BYTES = 128 * 2**20
KEPT_MODEL_BUILDS = 10_000
TARGET_PATIENCE_FACTOR = 10
LAST_RESULT_NOTE = "bism.last_result() gives the run so far"

ResultType = TypeVar("ResultType", bound=BaseResult)

_last_run = threading.local()


def last_result() -> Any:
    """The result so far of this thread's latest run, even if it raised; None if there is none."""
    run = getattr(_last_run, "run", None)
    return run._result_or_none() if isinstance(run, Optimizer) else run


class Optimizer(ABC, Generic[ResultType]):
    """A method supplies a `Search`. Everything else happens here, the same for all of them.

    The constructor takes every keyword of `run`, as the default for `run`, `ask` and `tell`.
    """

    _several: ClassVar[bool]  # objectives
    _patience_per_bit: ClassVar[int]

    def __init__(
        self,
        n_bits: int,
        *,
        direction: Direction | SequenceOf[Direction],
        **options: Unpack[Options],
    ) -> None:
        self.n_bits = check_n_bits(n_bits)
        self.direction = direction
        self._signs = direction_signs("direction", direction)
        if len(self._signs) > 1 and not self._several:
            raise ValueError("direction names several objectives; use mohboa for those")
        self._options: Options = DEFAULTS | {"dtype": np.dtype(bool), "noisy": False}
        self._options |= self._checked(options)
        self._cached = True
        self._ledger: Ledger | None = None
        self._seed = 0
        self._builds: deque[ModelBuild] = deque(maxlen=KEPT_MODEL_BUILDS)
        self._stop_reason: StopReason | None = None
        self._seconds = 0.0
        self._running = False
        self._clock: float | None = None  # the last reading, while a run or ask/tell is under way

    @abstractmethod
    def _search(self, random: Random, options: Options) -> Search: ...

    @abstractmethod
    def _report(self, run: RunState) -> ResultType | None: ...

    @abstractmethod
    def _blocks(self) -> list[list[int]] | None: ...

    def _terms(self) -> list[Terms] | None:
        """Each objective as a polynomial in which larger is better, if that is known."""
        return None

    def ask(self, n: int | None = None, *, wait: bool = True) -> NDArray[Any]:
        """The next strings to evaluate, as (k, n_bits), with k at most `n`.

        It is empty while the method waits for values, and when the run has finished. With
        `wait=False`, variations of the best strings make up the number while it waits.
        """
        most = sys.maxsize if n is None else check_int("n", n, 0)
        if self._running:
            raise RuntimeError("ask cannot be called during this optimizer's own run")
        ledger = self._resume_asking()
        if self._stop_reason is not None:
            most = 0
        if wait is True or check_flag("wait", wait) or n is not None:
            return ledger.ask(most, wait)
        strings = ledger.ask(most, True)
        return strings if len(strings) else ledger.ask(min(1, most), False)

    def tell(self, strings: ArrayLike, values: Any) -> None:
        """Gives values back, for any of the strings asked for and in any order.

        Other strings join as migrants. `values` has one entry per string, and may be or hold
        `Constrained`. NaN is a failed evaluation.
        """
        self._resume_asking().tell(strings, values)

    @property
    def finished(self) -> bool:
        """Whether the run has ended: a limit or the target is reached, or nothing is left."""
        if self._options["checkpoint"] is not None and self._clock is None:
            return self._stop_reason is not None
        ledger = self._resume_asking()
        if self._stop_reason is None:
            ledger.look_ahead()
        return (self._stop_reason or ledger.stop_reason) is not None

    @property
    def result(self) -> ResultType:
        """The best so far. Reading it costs no evaluation."""
        result = self._result_or_none()
        if result is not None:
            return result
        ledger = self._ledger
        if ledger is None or not (count := ledger.evaluations + ledger.migrants):
            when = " within max_seconds" if self._stop_reason == "max_seconds" else ""
            raise RuntimeError(f"there is no result yet: no string has been evaluated{when}")
        skipped = f", or raised under on_error='skip', last {ledger.skipped}"
        raise RuntimeError(
            f"there is no result: all {count:,} evaluations failed "
            f"(the function returned NaN{skipped if ledger.skipped else ''})"
        )

    def run(self, function: Function, **options: Unpack[Options]) -> ResultType:
        """Evaluates with `function` until a limit stops it. A later call carries on from there."""
        check_callable("function", function)
        if self._running:
            raise RuntimeError("run cannot be called during this optimizer's own run")
        if isinstance(function, Problem):
            options = self._options_of(function) | options
            function = function.function
        settings = self._settings_for_run(self._checked(options))
        if settings["checkpoint"] is None:
            return self._run(function, settings, None)
        from bism.engine.checkpoint import keeping

        with keeping(self, function, settings) as (settings, save):
            return self._run(function, settings, save)

    def _run(
        self, function: Function, settings: Options, save: Callable[[], None] | None
    ) -> ResultType:
        ledger = self._open(settings)
        ledger.withdraw()
        self._stop_reason, self._clock = None, perf_counter()
        _last_run.run = self
        try:
            self._running = True
            self._stop_reason = drive(ledger, function, settings, self._result_or_none, save)
        except BaseException as error:
            self._stop_reason = "interrupted"
            if LAST_RESULT_NOTE not in getattr(error, "__notes__", ()):  # from a run within this
                error.add_note(LAST_RESULT_NOTE)
            raise
        finally:
            self._running = False
            self._read_clock()
            self._clock = None
            # The result alone is kept, so that the cache can be freed.
            _last_run.run = result = self._result_or_none()
        return self.result if result is None else result

    def _checked(self, options: Options) -> Options:
        options = checked(options)
        if (initial := options.get("initial")) is not None:
            options["initial"] = pack_strings(initial, "initial", self.n_bits)
        target = options.get("target")
        if target is not None and not self._several and np.size(target) != 1:
            raise ValueError("target must be one number, since bism takes one objective")
        if target is not None and self._several and np.shape(target)[1] < 2:
            raise ValueError(
                "target must be points with one value per objective, and at least two; "
                "use bism for one objective"
            )
        return options

    def _options_of(self, problem: Problem) -> Options:
        if problem.n_bits != self.n_bits:
            raise ValueError(f"n_bits is {self.n_bits}, but the problem has {problem.n_bits}")
        options: Options = {"vectorized": problem.vectorized}
        if problem.constraints is not None:
            options["constraints"] = problem.constraints
        signs = direction_signs("direction", problem.direction)
        if same_directions(signs, self._signs) and self._options["target"] is None:
            options["target"] = problem.target
        return options

    def _settings_for_run(self, options: Options) -> Options:
        settings = self._options | options
        check_together(settings)
        if self._ledger is not None:
            for name in STEERING:
                if not np.array_equal(settings.get(name), self._options.get(name)):  # type: ignore[arg-type]
                    raise ValueError(f"{name} cannot change once the optimizer has started")
            if (settings["constraints"] is None) != (self._options["constraints"] is None):
                raise ValueError("constraints cannot change once the optimizer has started")
        self._options.update({name: settings.get(name) for name in LASTING})  # type: ignore[typeddict-item]
        return settings

    def _open(self, settings: Options) -> Ledger:
        """The ledger, started if need be, under these settings' limits."""
        if self._ledger is None:
            self._seed = resolve_seed(settings["seed"])
            random = random_from(self._seed)
            sequence = Sequence(
                self._search(random, settings),
                Outputs(self._signs, self._several),
                random,
                settings["noisy"],
                CACHE_BYTES if self._cached and not settings["noisy"] else 0,
                settings["initial"],
            )
            self._ledger = Ledger(sequence, settings["dtype"])
        ledger = self._ledger
        ledger.recover()
        if settings["checkpoint"] is None:
            ledger.unsaved = None
        ledger.dtype = settings["dtype"]
        if settings["constraints"] is not None:
            screen = Screen(settings["constraints"], settings["vectorized"], ledger.dtype)
            ledger.sequence.screen = screen
        ledger.max_evaluations = settings["max_evaluations"] or sys.maxsize
        ledger.patience = settings["patience"] or self._default_patience(settings)
        ledger.aim_at(settings["target"])
        return ledger

    def _default_patience(self, settings: Options) -> int:
        if settings["max_evaluations"] or settings["max_seconds"]:
            return sys.maxsize
        factor = 1 if settings["target"] is None else TARGET_PATIENCE_FACTOR
        return factor * self._patience_per_bit * max(self.n_bits, 20)

    def _resume_asking(self) -> Ledger:
        if self._ledger is None or self._clock is None:
            if self._options["checkpoint"] is not None:
                raise ValueError(
                    "checkpoint works with run, not with ask and tell; "
                    "to keep such a loop, pickle the optimizer"
                )
            self._ledger = self._open(self._options)
            self._stop_reason, self._clock = None, perf_counter()
        self._read_clock()
        limit = self._options["max_seconds"]
        if limit is not None and self._seconds >= limit and not self._running:
            self._stop_reason = self._stop_reason or self._ledger.stop_reason or "max_seconds"
        return self._ledger

    def _read_clock(self) -> None:
        if self._clock is not None:
            now = perf_counter()
            self._seconds, self._clock = self._seconds + now - self._clock, now

    def _result_or_none(self, lent: bool = False) -> ResultType | None:
        ledger = self._ledger
        if ledger is None:
            return None
        if self._running:
            self._read_clock()
        reason = self._stop_reason or ledger.stop_reason
        facts = (self._signs, self._seed, False, self._seconds, reason)
        live = (self._builds, self._blocks, self._terms)
        return self._report(RunState(ledger, *facts, *live, lent=lent))

    def __getstate__(self) -> dict[str, Any]:
        # Clock readings and executors mean nothing in another process.
        options = self._options | {"executor": None}
        return self.__dict__ | {"_clock": None, "_running": False, "_options": options}


class SingleObjective(Optimizer[Result]):
    """An optimizer whose result is one string."""

    _several = False

    def _report(self, run: RunState) -> Result | None:
        return single_result(run)
