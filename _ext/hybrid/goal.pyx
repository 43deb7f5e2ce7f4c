"""One order on strings. With several objectives, each job follows a weighted sum of its own."""

cimport cython
from libc.math cimport INFINITY

from bism._ext.core.rounding cimport same_but_for_rounding
from bism._ext.core.vector cimport real_vector


@cython.final
cdef class Goal:
    def __init__(self):
        self.weights = real_vector()

    cdef double gain(self, Trial a, Trial b) noexcept:
        """How much better a is. It is infinite between a feasible string and another."""
        cdef double gain = 0
        cdef Py_ssize_t k
        if not same_but_for_rounding(a.violation, b.violation):
            return (b.violation - a.violation) * (1 if a.violation and b.violation else INFINITY)
        for k in range(min(a.n_objectives, b.n_objectives, max(1, self.weights.size))):
            if not same_but_for_rounding(a.objectives()[k], b.objectives()[k]):
                gain += self.weight(k) * (a.objectives()[k] - b.objectives()[k])
        return gain if gain == gain else 0

    cdef Trial best_of(self, list trials):
        cdef Trial trial, best = None
        for trial in trials:
            if best is None or self.compare(trial, best) > 0:
                best = trial
        return best
