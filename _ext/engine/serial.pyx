"""Evaluates in the calling thread."""

cimport cython

from bism._ext.engine.ledger cimport Ledger
from bism._ext.engine.trial cimport Trial
from bism._ext.core.interrupt cimport poll
from bism._ext.engine.objective cimport Objective
from bism._ext.core.vector cimport Vector, real_vector

from time import perf_counter

from bism._ext.core import interrupt

cdef enum:
    BATCH_STRINGS = 256

cdef double SLICE_SECONDS = 0.02
cdef object untimed = interrupt.untimed
cdef object SKIPPED = object()


@cython.final
cdef class Serial:
    """An evaluator. `step` returns after each batch if `by_batch`, and otherwise every so often.

    `tick` is called now and then inside a long batch, and `save` after each call of the function.
    """

    cdef Ledger ledger
    cdef object function, tick, save
    cdef bint vectorized, skip_errors, by_batch, timed
    cdef double next_tick

    def __init__(self, Ledger ledger, function, bint vectorized, bint skip_errors, bint by_batch,
                 tick, save):
        self.ledger, self.function, self.tick, self.save = ledger, function, tick, save
        self.vectorized, self.skip_errors, self.by_batch = vectorized, skip_errors, by_batch

    def step(self):
        cdef Ledger ledger = self.ledger
        cdef double pause_at = perf_counter() + SLICE_SECONDS
        cdef Py_ssize_t size
        cdef bint compiled = ledger.points.is_bits and isinstance(self.function, Objective)
        cdef list trials
        self.timed = interrupt.deadline.get() is not None
        while True:
            size = ledger.call_size(self.vectorized and not compiled, self.skip_errors)
            size = min(size, ledger.patience_left(), size if self.vectorized else BATCH_STRINGS)
            trials = ledger.take(size)
            if not trials:
                return
            try:
                if compiled:
                    self.run_compiled(trials, self.function)
                elif self.vectorized:
                    self.run_vectorized(trials)
                else:
                    self.run_singly(trials)
            finally:
                ledger.release(trials)
            if self.save is not None:
                self.save()
            if self.by_batch or perf_counter() >= pause_at:
                return

    def beside(self, callback, result):
        return untimed(callback, result)

    def finish(self, error):
        """Nothing is ever under way between steps."""

    cdef int run_singly(self, list trials) except -1:
        cdef Trial trial
        cdef Py_ssize_t row
        for row in range(len(trials)):
            if self.ledger.must_stop():
                break
            trial = <Trial>trials[row]
            poll()
            try:
                value = self.call(self.ledger.points.one(trial), trials, row, 1)
                if value is not SKIPPED:
                    self.ledger.settle(trial, value)
            except Exception as error:
                error.add_note(f"while evaluating {self.ledger.points.describe(trial)}")
                raise
            if self.save is not None:
                self.save()
            if self.tick is not None and perf_counter() >= self.next_tick:
                self.next_tick = perf_counter() + SLICE_SECONDS
                self.tick()
        return 0

    cdef int run_vectorized(self, list trials) except -1:
        poll()
        strings = self.ledger.points.batch(trials)
        try:
            values = self.call(strings, trials, 0, len(trials))
            if values is not SKIPPED:
                self.ledger.settle_many(trials, values)
        except Exception as error:
            first = self.ledger.points.describe(trials[0])
            error.add_note(f"while evaluating {len(trials)} strings, from {first}")
            raise
        return 0

    cdef object call(self, argument, list trials, Py_ssize_t first, Py_ssize_t count):
        try:
            try:
                if self.timed:
                    return untimed(self.function, argument)
                return self.function(argument)
            except SystemExit as stop:
                raise interrupt.exit_error(stop, "the function")
        except Exception as error:
            if not self.skip_errors:
                raise
            self.ledger.skip(trials[first:first + count], repr(error))
            return SKIPPED

    cdef int run_compiled(self, list trials, Objective objective) except -1:
        cdef Vector answer = real_vector(objective.n_objectives + objective.n_constraints)
        cdef Trial trial
        cdef Py_ssize_t row = 0
        if objective.n_bits != self.ledger.n_bits:
            raise ValueError(f"n_bits must be {objective.n_bits} for this problem")
        self.ledger.sequence.outputs.expect_objectives(objective.n_objectives, "the problem gives")
        for trial in trials:
            if self.ledger.must_stop():
                break
            if row % 8 == 0:
                poll()
            objective.evaluate(trial.bits, answer.reals)
            self.ledger.record(trial, answer.reals, answer.size)
            row += 1
        return 0
