cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector


@cython.final
cdef class Program:
    # A vector of outputs holds each limit's slack, which must lie from 0 to its span, and then
    # the objectives.
    cdef Py_ssize_t n_limits, n_objectives, width, work
    cdef Vector origin, spans
    cdef Vector variables, values, effects  # by change; effects is [change][output]

    # What `relax` finds: each change's share from 0 to 1, and what a unit of each slack is worth.
    cdef Vector shares, prices
    cdef Vector table, costs, basis, scales, heap

    cdef double* add_change(self, int variable, word value) except NULL
    cdef bint relax(self, const double* weights) except -1
    cdef int lay_out(self, const double* weights) except -1
    cdef Py_ssize_t entering(self, Py_ssize_t row, double excess) except -2
    cdef void shift(self, Py_ssize_t column, double step) noexcept
    cdef void pivot(self, Py_ssize_t row, Py_ssize_t column) noexcept

    cdef inline double* effect(self, Py_ssize_t change) noexcept:
        return self.effects.reals + change * self.width

    cdef inline double ceiling(self, Py_ssize_t column) noexcept:
        cdef Py_ssize_t limit = column - self.variables.size
        return 1 if limit < 0 else self.spans.reals[limit] * self.scales.reals[limit]
