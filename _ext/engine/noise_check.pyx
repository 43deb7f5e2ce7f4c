"""Finds out whether values vary between calls, by evaluating the leader again now and then."""

cimport cython
from libc.math cimport fabs, floor, isfinite

from bism._ext.engine.trial cimport CHECK

cdef enum:
    FIRST_CHECK = 20  # evaluations
    THINNING = 10  # each check comes this many times later than the last

# Relative errors of a long sum whose order changes between calls.
cdef double DOUBLE_ROUNDING = 1e-12
cdef double SINGLE_ROUNDING = 1e-6


cpdef bint vary(double first, double second, double scale) noexcept:
    """Whether two values differ by more than rounding. Near zero, `scale` is their usual size."""
    cdef double size = max(fabs(first), fabs(second))
    if first == second:
        return False
    if not isfinite(size) or (first == floor(first) and second == floor(second) and size < 2.0**53):
        return True
    cdef bint single = <float>first == first and <float>second == second
    return fabs(first - second) > max(
        DOUBLE_ROUNDING * max(size, scale), SINGLE_ROUNDING * size if single else 0
    )


@cython.final
cdef class NoiseCheck:
    def __init__(self):
        self.due_at = FIRST_CHECK

    cdef void see(self, Trial trial) noexcept:
        """Takes each evaluation, in the order proposed."""
        self.n_seen += 1
        if trial.origin == CHECK:
            self.repeated = None
        elif trial.n_objectives and (self.leader is None or trial.beats(self.leader)):
            self.leader = trial
            if not self.scale and isfinite(trial.fitness):
                self.scale = min(1, fabs(trial.fitness))

    cdef Trial due(self, Py_ssize_t n_given):
        """The leader again, if it is time. A generation is given out long before it is seen."""
        if n_given + 1 < self.due_at or 2 * self.n_seen < self.due_at:
            return None
        if self.leader is None or self.repeated is not None:
            return None
        self.due_at *= THINNING
        self.repeated, self.begun = self.leader, True
        cdef Trial trial = self.leader.blank()
        trial.origin = CHECK
        return trial

    cdef bint hasten(self, Py_ssize_t n_given) noexcept:
        """A small space has run out. Returns whether a first check is still to come, at once."""
        if self.begun or n_given < 2 or (self.leader is None and self.n_seen >= n_given):
            return False
        self.due_at = min(self.due_at, n_given)
        return True

    cdef bint differs(self, Trial again) noexcept:
        """A repeat that fails is not noise."""
        cdef Trial first = self.repeated
        cdef Py_ssize_t i
        for i in range(min(again.n_outputs - again.n_cheap, first.n_outputs - first.n_cheap)):
            if vary(first.objectives()[i], again.objectives()[i], self.scale):
                return True
        return False
