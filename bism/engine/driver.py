"""The loop of one call to `run`: evaluate, report, stop."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from time import perf_counter
from typing import Protocol

from bism._ext.engine.ledger import Ledger
from bism._ext.engine.serial import Serial
from bism._ext.interrupt import OutOfTime, deadline, poll
from bism.engine.result import BaseResult, StopReason
from bism.engine.settings import Options
from bism.problem import Function


class Evaluator(Protocol):
    def step(self) -> None:
        """Takes trials from the ledger and settles some. Calls `poll` while it waits."""

    def close(self) -> None:
        """Settles or releases every trial that it still holds."""


def drive(
    ledger: Ledger, function: Function, options: Options, result: Callable[[], BaseResult | None]
) -> StopReason:
    """Evaluates until something stops the run, and says what did."""
    callback = options["callback"]
    with ExitStack() as stack:
        tick = None
        if options["progress"]:
            from bism.engine.progress import ProgressBar

            tick = stack.enter_context(closing(ProgressBar(ledger, options, result))).update
        evaluator = stack.enter_context(closing(_evaluator(ledger, function, options, tick)))
        if options["max_seconds"] is not None:
            stack.callback(deadline.reset, deadline.set(perf_counter() + options["max_seconds"]))
        try:
            while ledger.stop_reason is None:
                before = ledger.evaluations
                evaluator.step()
                if tick is not None:
                    tick()
                if callback is not None and ledger.evaluations > before:
                    so_far = result()
                    if so_far is not None and callback(so_far):
                        return ledger.stop_reason or "callback"
                poll()
        except OutOfTime:
            return ledger.stop_reason or "max_seconds"
        return ledger.stop_reason


def _evaluator(
    ledger: Ledger, function: Function, options: Options, tick: Callable[[], None] | None
) -> Evaluator:
    skip_errors = options["on_error"] == "skip"
    by_batch = options["callback"] is not None
    return Serial(ledger, function, options["vectorized"], skip_errors, by_batch, tick)
