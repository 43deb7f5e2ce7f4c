"""Ask and tell: which strings are out with the user, and what each told value answers."""

cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.ledger cimport Ledger
from bism._ext.engine.trial cimport TOLD, Trial

from time import perf_counter, sleep, thread_time

from bism.constrained import Constrained

cdef enum:
    # With this many out, a caller is losing strings, and no more are made up for it.
    MOST_HURRIED = 2048
    MOST_IMPROVISED = 100000
    # A loop spins if it keeps asking in vain, and never waits between. It may yet be watching
    # workers, so it is slowed down first, which gives them a few seconds.
    SPINS_BEFORE_PAUSING = 100
    SPINS_BEFORE_ERROR = 2000

cdef double SPIN_PAUSE = 0.002  # seconds
cdef double LEAST_WAIT = 0.0005  # seconds off the CPU between two calls that count as waiting


@cython.final
cdef class Desk:
    """In a costly run, the search itself makes up the number that is asked for."""

    cdef Ledger ledger
    cdef bint costly
    cdef dict asked  # by packed string, the trials that are out
    cdef dict owed  # the same for those that were out when a checkpoint's earlier loop ended
    cdef Py_ssize_t spins
    cdef double off_cpu  # in seconds, by the end of the last call in vain

    def __init__(self, Ledger ledger not None, bint costly):
        self.ledger, self.costly, self.asked, self.owed = ledger, costly, {}, {}

    def ask(self, Py_ssize_t most, Py_ssize_t wanted, bint wait):
        """At most `most` points, and `wanted` if they can be had."""
        cdef Ledger ledger = self.ledger
        cdef list trials = ledger.take(most)
        cdef Trial trial
        try:
            while len(trials) < wanted and self.make_one(wait):
                trials += ledger.take(1)
        except BaseException:
            ledger.release(trials)
            raise
        for trial in trials:
            self.asked.setdefault(trial.packed, []).append(trial)
        if trials:
            self.spins = 0
            ledger.note("asked", ledger.sequence.serial)
        elif most and self.asked and ledger.stop_reason is None:
            self.watch_for_spinning()
        return ledger.points.each(trials)

    cdef bint make_one(self, bint wait) except -1:
        cdef Ledger ledger = self.ledger
        if not ledger.room() or ledger.sequence.dry or ledger.stop_reason is not None:
            return False
        if self.costly and ledger.n_out < MOST_HURRIED:
            ledger.hurry()
            if ledger.available(1):
                return True
        if wait or ledger.n_out >= MOST_IMPROVISED or ledger.must_stop():
            return False
        return ledger.improvise()

    cdef int watch_for_spinning(self) except -1:
        if perf_counter() - thread_time() - self.off_cpu < LEAST_WAIT:
            self.spins += 1
        else:
            self.spins -= self.spins > 0
        if self.spins >= SPINS_BEFORE_ERROR:
            self.spins = 0
            oldest = self.ledger.points.describe(next(iter(self.asked.values()))[0])
            raise RuntimeError(
                f"ask keeps being called, but the search waits for {self.ledger.n_out:,} values "
                f"that were never told, first that of {oldest}. Tell each one exactly as it was "
                "asked: NaN for one that you drop, and for one that you round or repair, the "
                "value of the repair. If workers have them, wait for one before asking again"
            )
        if self.spins >= SPINS_BEFORE_PAUSING:
            sleep(SPIN_PAUSE)
        self.off_cpu = perf_counter() - thread_time()
        return 0

    def tell(self, points, values):
        """Changes nothing if a value is refused or the constraints raise."""
        cdef Ledger ledger = self.ledger
        cdef list told, waiting
        told, alone = ledger.points.trials(points, self.asked)
        if not told and type(points) is list and has_content(values):  # the empty subset
            told, alone = ledger.points.trials([points], self.asked)[0], True
        if alone:
            values = [values]
        cdef list answers = ledger.sequence.outputs.read_many(values, len(told))
        cdef Py_ssize_t row
        cdef Vector answer
        cdef Trial trial
        if self.owed:
            self.claim_owed(told)
        if ledger.sequence.screen is not None:
            ledger.screen(self.unasked(told))
        for row in range(len(told)):
            trial, answer = told[row], answers[row]
            packed = trial.packed
            waiting = self.asked.get(packed)
            if waiting is None:
                trial.origin = TOLD
                ledger.adopt(trial, answer)
                continue
            trial = waiting.pop(0)
            if not waiting:
                del self.asked[packed]
            ledger.record(trial, answer.reals, answer.size)
            self.spins = 0

    cdef list unasked(self, list told):
        unasked, times = [], {}
        for trial in told:
            packed = trial.packed
            times[packed] = times.get(packed, 0) + 1
            if times[packed] > len(self.asked.get(packed, ())):
                unasked.append(trial)
        return unasked

    def expect(self, Py_ssize_t serial):
        """An earlier loop asked for the strings before that one, so their values may yet come."""
        cdef Trial trial
        self.owed = {
            trial.packed: trial for trial in self.ledger.sequence.ready if trial.serial < serial
        }

    cdef int claim_owed(self, list told) except -1:
        for trial in told:
            owed = self.owed.pop(trial.packed, None)
            if owed is not None and self.ledger.room() and self.ledger.sequence.take_this(owed):
                self.ledger.n_out += 1
                self.asked.setdefault(trial.packed, []).append(owed)
        return 0

    def recover(self):
        """Takes back what a copy of a running optimizer left with its evaluator."""
        self.ledger.recover({trial for waiting in self.asked.values() for trial in waiting})

    def withdraw(self):
        """Takes back all that is out."""
        self.ledger.recover()
        self.asked = {}


cdef bint has_content(object values) except -1:
    values = values[0] if isinstance(values, Constrained) else values
    return not getattr(values, "ndim", hasattr(values, "__len__")) or len(values) > 0
