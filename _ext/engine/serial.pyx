"""Evaluates in the calling thread."""

cimport cython
from libc.math cimport NAN

from bism._ext.engine.ledger cimport Ledger
from bism._ext.engine.trial cimport Trial, strings_of
from bism._ext.interrupt cimport poll
from bism._ext.objective cimport Objective
from bism._ext.vector cimport Vector, real_vector

from time import perf_counter

cdef enum:
    BATCH_STRINGS = 256
    BATCH_BYTES = 1 << 24  # of a vectorized function's argument

cdef double SLICE_SECONDS = 0.02


@cython.final
cdef class Serial:
    """An evaluator. `step` returns after each batch if `by_batch`, and otherwise every so often.

    `tick` is called now and then inside a long batch, and `save` after each call of the function.
    """

    cdef Ledger ledger
    cdef object function, tick, save
    cdef bint vectorized, skip_errors, by_batch
    cdef double next_tick

    def __init__(self, Ledger ledger, function, bint vectorized, bint skip_errors, bint by_batch,
                 tick, save):
        self.ledger, self.function, self.tick, self.save = ledger, function, tick, save
        self.vectorized, self.skip_errors, self.by_batch = vectorized, skip_errors, by_batch

    def step(self):
        cdef Ledger ledger = self.ledger
        cdef double pause_at = perf_counter() + SLICE_SECONDS
        cdef Py_ssize_t most = BATCH_BYTES // ledger.n_bits
        cdef bint compiled = isinstance(self.function, Objective)
        cdef list trials
        while True:
            trials = ledger.take(
                min(most, ledger.patience_left if self.vectorized else BATCH_STRINGS)
            )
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

    def finish(self, error):
        """Nothing is ever under way between steps."""

    cdef int run_singly(self, list trials) except -1:
        cdef Trial trial
        cdef Py_ssize_t row = 0
        strings = strings_of(trials, self.ledger.n_bits, self.ledger.dtype)
        for trial in trials:
            if self.ledger.must_stop():
                break
            poll()
            try:
                self.ledger.settle(trial, self.call(strings[row], NAN))
            except Exception as error:
                error.add_note(f"while evaluating the string {trial}")
                raise
            if self.save is not None:
                self.save()
            row += 1
            if self.tick is not None and perf_counter() >= self.next_tick:
                self.next_tick = perf_counter() + SLICE_SECONDS
                self.tick()
        return 0

    cdef int run_vectorized(self, list trials) except -1:
        poll()
        strings = strings_of(trials, self.ledger.n_bits, self.ledger.dtype)
        try:
            failures = [NAN] * len(trials) if self.skip_errors else None
            self.ledger.settle_many(trials, self.call(strings, failures))
        except Exception as error:
            error.add_note(f"while evaluating {len(trials)} strings, from the string {trials[0]}")
            raise
        return 0

    cdef object call(self, argument, failure):
        try:
            return self.function(argument)
        except Exception:
            if not self.skip_errors:
                raise
            return failure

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
