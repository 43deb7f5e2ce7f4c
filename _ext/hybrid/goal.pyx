"""One order on strings. With several objectives, each job follows a weighted sum of its own."""

cimport cython

from bism._ext.core.rounding cimport same_but_for_rounding
from bism._ext.core.vector cimport real_vector


@cython.final
cdef class Goal:
    def __init__(self):
        self.weights = real_vector()

    cdef int compare(self, Trial a, Trial b) noexcept:
        """1 if a is better, -1 if b is, and 0 for a tie."""
        cdef double gain = 0
        cdef Py_ssize_t k
        if not same_but_for_rounding(a.violation, b.violation):
            return 1 if a.violation < b.violation else -1
        for k in range(min(a.n_objectives, b.n_objectives, max(1, self.weights.size))):
            if not same_but_for_rounding(a.objectives()[k], b.objectives()[k]):
                gain += self.weight(k) * (a.objectives()[k] - b.objectives()[k])
        return (gain > 0) - (gain < 0)

    cdef Trial best_of(self, list trials):
        cdef Trial trial, best = None
        for trial in trials:
            if best is None or self.compare(trial, best) > 0:
                best = trial
        return best
