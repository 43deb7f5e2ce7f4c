cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Goal:
    cdef Vector weights  # of the objectives; empty means the first alone

    cdef double gain(self, Trial a, Trial b) noexcept
    cdef Trial best_of(self, list trials)

    cdef inline double weight(self, Py_ssize_t objective) noexcept:
        return self.weights.reals[objective] if self.weights.size else objective == 0

    cdef inline int compare(self, Trial a, Trial b) noexcept:
        """1 if a is better, -1 if b is, and 0 for a tie."""
        cdef double gain = self.gain(a, b)
        return (gain > 0) - (gain < 0)
