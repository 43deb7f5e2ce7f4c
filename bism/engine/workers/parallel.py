"""The evaluator that deals strings out in chunks to a pool, whichever kind it is."""

import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from typing import Any

from bism._ext.core.interrupt import untimed
from bism._ext.engine.ledger import Ledger
from bism._ext.engine.trial import Trial
from bism.engine.workers.job import Job, Order, Report, Skipped
from bism.engine.workers.noise import Evidence
from bism.engine.workers.pool import Chunk, Pool
from bism.engine.workers.signals import HeldInterrupt

WAIT_SECONDS = 0.05
SAVE_SECONDS = 0.02  # between looks for values to save, while the run's thread has other work
INTERRUPT_GRACE_SECONDS = 0.4
QUICK_SECONDS = 0.05  # evaluations below this are worth queueing ahead of a free worker
LEAST_CHUNK_SHARE = 0.05  # of a full chunk's work; less is not split up to occupy more workers
MOST_CHUNK_STRINGS = 1024


class Parallel:
    """With `save`, no finished value waits long: not for its chunk, the search or a callback."""

    def __init__(
        self, ledger: Ledger, job: Job, pool: Pool, save: Callable[[], None] | None, noisy: bool
    ) -> None:
        self._ledger, self._job, self._pool, self._save = ledger, job, pool, save
        self._out: dict[Chunk, None] = {}  # in the order sent
        self._suspects: deque[Trial] = deque()  # lost with others, and to be tried alone
        self._seconds_each = math.inf
        self._latest = -1  # the serial of the latest proposal that has its value
        self._error: BaseException | None = None
        self._collected_at = 0.0
        self._noise = Evidence([job.function, job.space] if pool.copies else None, noisy)

    def step(self) -> None:
        if not self._suspects:
            self._ledger.meanwhile = None if self._save is None else self._catch_up
            try:
                self._deal()
            finally:
                self._ledger.meanwhile = None
        elif not self._out:
            self._send([self._suspects.popleft()], alone=True)
        if self._out:
            self._collect()
        if self._error is not None and self._ledger.stop_reason != "target":
            raise self._error

    def beside(self, callback: Callable[[Any], object], result: Any) -> object:
        if self._save is None or not self._out:
            return untimed(callback, result)
        returned = threading.Event()

        def keep_up() -> None:
            try:
                while not returned.wait(SAVE_SECONDS):
                    self._catch_up()
            except BaseException as error:
                self._error = self._error or error

        helper = threading.Thread(target=keep_up, daemon=True)
        try:
            helper.start()
            return untimed(callback, result)
        finally:
            returned.set()
            with HeldInterrupt(), suppress(RuntimeError):  # Ctrl-C may have kept it from starting
                helper.join()

    def finish(self, error: BaseException | None) -> None:
        """Waits for the evaluations under way, but only for a moment after Ctrl-C."""
        patient = error is None or isinstance(error, Exception)
        give_up = math.inf if patient else perf_counter() + INTERRUPT_GRACE_SECONDS
        try:
            while perf_counter() < give_up and self._wind_down(error is None):
                self._collect()
        finally:
            self._pool.close()
            self._ledger.recover()
        # Past the target, a serial run would not have met the error.
        if error is None and self._error is not None and self._ledger.stop_reason != "target":
            raise self._error

    def _wind_down(self, orderly: bool) -> bool:
        """Recalls what need not be evaluated. Returns whether anything is still out."""
        # An earlier string may reach the target too, and among equals the first is the best.
        completing = orderly and self._error is None and self._ledger.stop_reason == "target"
        needed_before = self._latest if completing else -1
        for chunk in reversed(list(self._out)):
            begun = not chunk.trials or len(chunk.trials) < chunk.size
            if not begun and chunk.trials[0].serial > needed_before and self._pool.recall(chunk):
                del self._out[chunk]
        if completing and not self._out and (trials := self._ledger.take_before(needed_before)):
            self._send(trials)
        return bool(self._out)

    def _deal(self) -> None:
        capacity = max(1, self._pool.capacity)
        size = self._ledger.call_size(self._job.vectorized, self._job.skip_errors)
        slots = capacity
        if not self._job.vectorized:
            timely = int(self._pool.chunk_seconds / self._seconds_each)
            most = MOST_CHUNK_STRINGS if self._pool.streams or self._save is None else 1
            size = max(1, min(size, timely, most))
            slots *= 2 if self._pool.queues and self._seconds_each < QUICK_SECONDS else 1
        if size > 1 and len(self._out) < slots:
            at_hand = self._ledger.available(size * capacity) + self._ledger.n_out
            worth_sending = int(LEAST_CHUNK_SHARE * self._pool.chunk_seconds / self._seconds_each)
            size = min(size, max(-(-at_hand // capacity), worth_sending))
        if self._noise.awaited:  # two calls to one copy show whether it draws noise
            slots, size = 1, 1 if self._job.vectorized else 2
        while (len(self._out) < slots and self._error is None) and (
            trials := self._ledger.take(min(size, self._ledger.patience_left()))
        ):
            self._send(trials)

    def _send(self, trials: list[Trial], alone: bool = False) -> None:
        packed = b"".join([trial.packed for trial in trials])
        most_seconds = max(WAIT_SECONDS, 2 * self._pool.chunk_seconds)
        order = Order(packed, most_seconds, self._noise.sources)
        chunk = Chunk(order, deque(trials), len(trials), alone)
        with HeldInterrupt():
            self._pool.send(chunk)
            self._out[chunk] = None

    def _catch_up(self) -> None:
        if self._out and perf_counter() - self._collected_at >= SAVE_SECONDS:
            self._collect(0)

    def _collect(self, timeout: float = WAIT_SECONDS) -> None:
        with HeldInterrupt():
            try:
                for chunk, report in self._pool.receive(timeout):
                    try:
                        if chunk in self._out:
                            self._settle(chunk, report)
                    except (TypeError, ValueError) as error:  # the ledger refused a value
                        self._blame(chunk, error)
                        del self._out[chunk]
            except BaseException:
                self._out.clear()  # with a report missed, the next would go to the wrong string
                raise
            self._collected_at = perf_counter()
            if self._save is not None:
                self._save()

    def _settle(self, chunk: Chunk, report: Report) -> None:
        trials = chunk.trials
        for value in report.values:
            self._settle_call(trials, value)
        if report.seconds is None:
            return
        if report.raised is None:
            self._noise.add(report.moved, report.first_call, self._pool.capacity)
            each = max(1e-7, report.seconds / (chunk.size - len(trials)))
            known = self._seconds_each < math.inf
            self._seconds_each = 0.75 * self._seconds_each + 0.25 * each if known else each
        elif report.lost and not (self._pool.names_culprits or chunk.alone):
            self._suspects.extend(trials)
            trials.clear()
        elif report.lost and self._job.skip_errors:
            self._settle_call(trials, Skipped(repr(report.raised.error)))
        else:
            self._blame(chunk, report.raised.error)
        self._ledger.release(list(trials))
        del self._out[chunk]

    def _settle_call(self, trials: deque[Trial], value: Any) -> None:
        called = list(trials) if self._job.vectorized else [trials[0]]
        if isinstance(value, Skipped):
            self._ledger.skip(called, value.error)
        elif self._job.vectorized:
            self._ledger.settle_many(called, value)
        else:
            self._ledger.settle(called[0], value)
        for _ in called:
            self._latest = max(self._latest, trials.popleft().serial)

    def _blame(self, chunk: Chunk, error: BaseException) -> None:
        if self._error is None:
            self._error = error
            several = f"{len(chunk.trials)} strings, from " if self._job.vectorized else ""
            error.add_note(f"while evaluating {several}{self._ledger.describe(chunk.trials[0])}")
