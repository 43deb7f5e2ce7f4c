"""The base of every method: ask, tell, run and the result."""

import sys
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence as SequenceOf
from contextlib import ExitStack
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, Unpack

from bism._ext.core.random import Random
from bism._ext.engine.objective import Objective
from bism._ext.engine.search import Search
from bism.checks import check_callable, check_flag, check_int
from bism.engine.driver import drive, evaluate
from bism.engine.keywords import check_unchanged, checked_for, limits_of
from bism.engine.reporting import RunState, single_result
from bism.engine.result import BaseResult, Result, StopReason, Terms
from bism.engine.run import Run
from bism.engine.settings import DEFAULTS, LASTING, STEERING, Options, check_together
from bism.measuring import ModelBuild
from bism.problem import Direction, Function, Problem, direction_signs, same_directions
from bism.seeds import random_from, resolve_seed
from bism.spaces import SpaceLike, as_space

if TYPE_CHECKING:
    from bism.engine.checkpoint import Checkpoint

CACHE_BYTES = 128 * 2**20
KEPT_MODEL_BUILDS = 10_000
LAST_RESULT_NOTE = "bism.last_result() gives the run so far"

ResultType = TypeVar("ResultType", bound=BaseResult)

_last_run = threading.local()


def last_result() -> Any:
    """The result so far of this thread's latest run, even if it raised; None if there is none."""
    run = getattr(_last_run, "run", None)
    return run._result_or_none() if isinstance(run, Optimizer) else run


class Optimizer(ABC, Generic[ResultType]):
    """A method supplies a `Search`. Everything else happens here, the same for all of them.

    `n_bits` is a number of bits or a space. The constructor takes every keyword of `run`, as the
    default for `run`, `ask` and `tell`.
    """

    _several: ClassVar[bool]  # objectives
    _patience_per_bit: ClassVar[int]

    def __init__(
        self,
        n_bits: SpaceLike,
        *,
        direction: Direction | SequenceOf[Direction],
        **options: Unpack[Options],
    ) -> None:
        self.space = as_space(n_bits)
        self.n_bits = self.space.n_bits
        self.direction = direction
        self._signs = direction_signs("direction", direction)
        if len(self._signs) > 1 and not self._several:
            raise ValueError("direction names several objectives; use mohboa for those")
        self._options: Options = DEFAULTS | checked_for(self.space, self._several, options)
        self._noisy_if_asked = None if "noisy" in options else False  # loops expect no repeats
        self._cached = True
        self._run: Run | None = None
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

    def _settled(self, settings: Options) -> Options:
        """With the method's choice for the steering keywords that are left open."""
        return settings | {"costly": False}

    def _terms_checked(self) -> int:
        """How many evaluations in a row `_terms` got right, without being fitted to them."""
        return 0

    def ask(self, n: int | None = None, *, wait: bool = True) -> Any:
        """The next points to evaluate, at most `n`: a list, or for bits a (k, n_bits) array.

        It is empty while the method waits for values, and when the run has finished. A costly
        run makes up the number `n`. With `wait=False` any run does, or gives at least one.
        """
        most = sys.maxsize if n is None else check_int("n", n, 0)
        if self._running:
            raise RuntimeError("ask cannot be called during this optimizer's own run")
        waits = wait is True or check_flag("wait", wait)
        run = self._resume_asking()
        if self._stop_reason is not None:
            most = 0
        run.begin()
        points = run.desk.ask(most, min(most, not waits) if n is None else most, waits)
        run.save()
        return points

    def tell(self, strings: Any, values: Any) -> None:
        """Gives values back, for any of the points asked for and in any order.

        Other points join as migrants. `values` has one entry per point, and may be or hold
        `Constrained`. NaN is a failed evaluation.
        """
        run = self._resume_asking()
        run.desk.tell(strings, values)
        if not self._running:  # else the run saves, perhaps from another thread
            run.save()

    @property
    def finished(self) -> bool:
        """Whether the run has ended: a limit or the target is reached, or nothing is left."""
        ledger = self._resume_asking().ledger
        if self._stop_reason is None and not self._running:
            ledger.look_ahead()
        return (self._stop_reason or ledger.stop_reason) is not None

    @property
    def result(self) -> ResultType:
        """The best so far. Reading it costs no evaluation."""
        if self._run is None and (self._options["checkpoint"] or self._options["known"]):
            self._resume_asking()
        result = self._result_or_none()
        if result is not None:
            return result
        ledger = self._run and self._run.ledger
        if not ledger or not (count := ledger.evaluations + ledger.migrants + ledger.known):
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
        noisy = None
        if isinstance(function, Problem):
            options, noisy = self._options_of(function) | options, function.noisy
            function = function.function
        if noisy is None and (isinstance(function, Objective) or not self._cached):
            noisy = False
        if self._run is not None and self._run.gives_way(options.get("checkpoint")):
            earlier, self._run = self._run, None
        else:
            earlier = None
        with ExitStack() as stack:
            try:
                settings = self._settings_for_run(options)
                run = self._open(settings, noisy, stack, function, earlier)
            finally:
                self._run = self._run or earlier
            run.begin()
            run.desk.withdraw()
            run.ledger.retry(self._stop_reason == "interrupted" or run.checkpoint is not None)
            return self._drive(run, function, settings | {"noisy": run.settings["noisy"]})

    def _drive(self, run: Run, function: Function, settings: Options) -> ResultType:
        self._stop_reason, self._clock = None, perf_counter()
        _last_run.run = self
        save = None if run.checkpoint is None else run.save
        try:
            self._running = True
            self._stop_reason = drive(run.ledger, function, settings, self._result_or_none, save)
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

    def _options_of(self, problem: Problem) -> Options:
        if problem.space is not self.space:
            if problem.space.is_bits and self.space.is_bits and problem.n_bits != self.n_bits:
                raise ValueError(f"n_bits is {self.n_bits}, but the problem has {problem.n_bits}")
            if problem.space.to_json() != self.space.to_json():
                raise ValueError("the problem's space is not this optimizer's")
        options: Options = {"vectorized": problem.vectorized}
        if problem.constraints is not None:
            options["constraints"] = problem.constraints
        signs = direction_signs("direction", problem.direction)
        if same_directions(signs, self._signs) and self._options["target"] is None:
            options["target"] = problem.target
        return options

    def _settings_for_run(self, options: Options) -> Options:
        options = checked_for(self.space, self._several, options)
        check_together(self._options | options)
        if self._run is not None:
            check_unchanged(options, self._options, self._run.settings)
        settings = self._options | options
        lasting = [name for name in LASTING if self._run is None or name not in STEERING]
        self._options.update({name: settings.get(name) for name in lasting})  # type: ignore[typeddict-item]
        return settings

    def _open(
        self,
        settings: Options,
        noisy: bool | None,
        stack: ExitStack,
        function: Function | None = None,
        earlier: Run | None = None,
    ) -> Run:
        """The run under these settings, started or resumed if need be. `stack` holds its file.

        `noisy` stands in for a keyword that is left out. `earlier` passes on what it was told.
        """
        run, checkpoint = self._run, None
        if settings["checkpoint"] is not None:
            checkpoint = self._checkpoint(str(settings["checkpoint"]))
            stack.enter_context(checkpoint.held())
        if run is not None:
            run.carry_on(settings, checkpoint)
        else:
            if settings["noisy"] is not None:
                noisy = settings["noisy"]
            stored: Options = {} if checkpoint is None else checkpoint.stored_keywords(settings)
            settings = settings | {"noisy": noisy} | stored
            seed = resolve_seed(settings["seed"])
            settings = self._settled(settings | {"seed": seed})
            self._builds.clear()
            random = random_from(seed)
            cache_bytes = CACHE_BYTES if self._cached else 0
            problem = (self.space, self._signs, self._several)
            run = Run(*problem, self._search(random, settings), random, cache_bytes, settings)
            if checkpoint is not None:
                again = function and partial(evaluate, run.ledger, function, settings)
                run.resume(checkpoint, again)
            if earlier is not None:
                run.take_told_from(earlier)
        stack.callback(run.save)
        run.prepare(settings, limits_of(settings, self.n_bits, self._patience_per_bit))
        self._run, self._options["known"] = run, None
        return run

    def _checkpoint(self, path: str) -> "Checkpoint":
        from bism.engine.checkpoint import Checkpoint

        package = "mohboa" if self._several else "bism"
        name = f"{package}.{type(self).__name__}{'' if self._cached else '.paper'}"
        own = vars(self.settings) if hasattr(self, "settings") else {}
        return Checkpoint(path, self.space, self._signs, {"method": name} | own)

    def _resume_asking(self) -> Run:
        if self._run is None or self._clock is None:
            with ExitStack() as stack:
                resumes = self._run is None
                self._run = self._open(self._options, self._noisy_if_asked, stack)
                self._run.ledger.retry(resumes)
            self._stop_reason, self._clock = None, perf_counter()
        self._read_clock()
        limit = self._options["max_seconds"]
        if limit is not None and self._seconds >= limit and not self._running:
            self._stop_reason = self._stop_reason or self._run.ledger.stop_reason or "max_seconds"
        return self._run

    def _read_clock(self) -> None:
        if self._clock is not None:
            now = perf_counter()
            self._seconds, self._clock = self._seconds + now - self._clock, now

    def _result_or_none(self, lent: bool = False) -> ResultType | None:
        if (run := self._run) is None:
            return None
        if self._running:
            self._read_clock()
        reason = self._stop_reason or run.ledger.stop_reason
        facts = (self._signs, run.seed, run.costly, self._seconds, reason)
        live = (self._builds, self._blocks, self._terms, self._terms_checked)
        return self._report(RunState(run.ledger, *facts, *live, lent=lent))

    def __getstate__(self) -> dict[str, Any]:
        # Clock readings and executors mean nothing in another process.
        options = self._options | {"executor": None}
        return self.__dict__ | {"_clock": None, "_running": False, "_options": options}


class SingleObjective(Optimizer[Result]):
    """An optimizer whose result is one string."""

    _several = False

    def _report(self, run: RunState) -> Result | None:
        return single_result(run)
