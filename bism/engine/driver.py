"""The loop of one call to `run`: evaluate, report, stop."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from time import perf_counter
from typing import Any, Protocol

import numpy as np

from bism._ext.core.interrupt import OutOfTime, deadline, poll
from bism._ext.engine.ledger import Ledger
from bism._ext.engine.search import Generations
from bism._ext.engine.sequence import Sequence
from bism._ext.engine.serial import Serial
from bism._ext.engine.unsaved import Unsaved
from bism.engine.reporting import lend
from bism.engine.result import BaseResult, StopReason
from bism.engine.settings import Limits, Options
from bism.problem import Function
from bism.seeds import random_from
from bism.strings import Packed

FIRST_VALUE_SECONDS = 0.7  # past `max_seconds`, for a run that would otherwise have no result


class Evaluator(Protocol):
    def step(self) -> None:
        """Takes trials from the ledger and settles some. It never waits for long."""

    def beside(self, callback: Callable[[Any], object], result: Any) -> object:
        """Calls the user's callback, while any evaluations under way go on."""

    def finish(self, error: BaseException | None) -> None:
        """Settles or releases every trial that it still holds. `error` ended the run."""


def drive(
    ledger: Ledger,
    function: Function,
    options: Options,
    result: Callable[..., BaseResult | None],
    save: Callable[[], None] | None = None,
) -> StopReason:
    """Evaluates until something stops the run, and says what did.

    `save` is called whenever evaluations have finished.
    """
    callback = options["callback"]
    reason: StopReason = "callback"
    with ExitStack() as stack:
        seconds, at_first = ledger.limits.max_seconds, ledger.evaluations
        limit = seconds and perf_counter() + seconds
        tick = None
        if options["progress"]:
            from bism.engine.progress import ProgressBar

            tick = stack.enter_context(closing(ProgressBar(ledger, options, result))).update
        evaluator = _evaluator(ledger, function, options, tick, save)
        stack.push(lambda _, error, __: evaluator.finish(error))
        stack.callback(deadline.reset, deadline.set(limit))
        try:
            while (stop := _stop_reason(ledger, function, options)) is None:
                before = ledger.evaluations
                evaluator.step()
                if tick is not None:
                    tick()
                if callback is not None and ledger.evaluations > before:
                    call = partial(evaluator.beside, callback)
                    if lend(partial(result, lent=True), call):
                        break
                poll()
            reason = stop or reason
        except OutOfTime:
            reason = "max_seconds"
            if save is not None and ledger.evaluations == at_first:  # else no resume would gain
                _evaluate_one(ledger, evaluator, None)
            elif not ledger.evaluations and result() is None:
                _evaluate_one(ledger, evaluator, perf_counter() + FIRST_VALUE_SECONDS)
    if ledger.stop_reason == "interrupted":  # only by what was still under way
        return reason
    return ledger.stop_reason or reason


def evaluate(
    main: Ledger, function: Function, options: Options, strings: Packed
) -> list[list[float]]:
    """Each string's outputs, uncounted, from a run of their own beside the `main` one."""
    idle = Generations(main.space.variables, lambda children, migrants: None)
    sequence = Sequence(idle, main.sequence.outputs, random_from(0), False, 0, strings)
    ledger = Ledger(sequence, main.points)
    ledger.limit(Limits(len(strings)))
    ledger.unsaved = Unsaved(0, 0)
    drive(ledger, function, options | {"callback": None, "progress": False}, lambda: None)
    return [row[4:] for row in sorted(ledger.unsaved.evaluations, key=lambda row: row[2])]


def _stop_reason(ledger: Ledger, function: Function, options: Options) -> StopReason | None:
    """A search can stay long in a region that fails. In an outage, a sound string fails too."""
    if ledger.stop_reason == "interrupted":
        sound = ledger.last_sound
        strings = None if sound is None else np.frombuffer(sound.packed, np.uint64).reshape(1, -1)
        if strings is None or not any(evaluate(ledger, function, options, strings)):
            raise RuntimeError(
                f"the run has stopped, because the last {ledger.streak:,} calls of the function "
                f"failed, the last with {ledger.skipped}. If it is resumed, they are tried again"
            )
        ledger.end_streak()
    return ledger.stop_reason


def _evaluate_one(ledger: Ledger, evaluator: Evaluator, until: float | None) -> None:
    deadline.set(until)
    limits = ledger.limits
    ledger.retry(False)
    ledger.limit(
        limits._replace(max_evaluations=min(limits.max_evaluations, ledger.evaluations + 1))
    )
    try:
        with suppress(OutOfTime):
            while ledger.stop_reason is None:
                evaluator.step()
                poll()
    finally:
        ledger.limit(limits)


def _evaluator(
    ledger: Ledger,
    function: Function,
    options: Options,
    tick: Callable[[], None] | None,
    save: Callable[[], None] | None,
) -> Evaluator:
    skip_errors = options["on_error"] == "skip"
    executor, timeout = options["executor"], options["evaluation_timeout"]
    if executor is None and options["workers"] is None and timeout is None:
        by_batch = options["callback"] is not None
        return Serial(ledger, function, options["vectorized"], skip_errors, by_batch, tick, save)

    from bism.engine.workers.capacity import dask_client
    from bism.engine.workers.job import Job
    from bism.engine.workers.parallel import Parallel
    from bism.engine.workers.pool import Pool

    job = Job(function, ledger.space, ledger.dtype, options["vectorized"], skip_errors)
    pool: Pool
    if executor is None:
        from bism.engine.workers.processes import Processes

        pool = Processes(job, options["workers"] or 1, timeout)
    elif dask_client(executor) is None:
        from bism.engine.workers.executors import Futures

        pool = Futures(job, executor)
    else:
        from bism.engine.workers.cluster import Cluster

        pool = Cluster(job, executor)
    return Parallel(ledger, job, pool, save, bool(options["noisy"]))
