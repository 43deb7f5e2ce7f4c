cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.changes cimport Changes

cdef enum:
    MOST_ORDER = 12


@cython.final
cdef class Polynomial:
    cdef Trial base  # its outputs are the constant terms
    cdef Changes changes
    cdef Py_ssize_t width  # outputs, each with a coefficient in every term
    cdef Vector starts, members  # term t is the changes members[starts[t]:starts[t + 1]], ascending
    cdef Vector coefficients
    cdef double rounding
    cdef list terms_of, led_by  # by change: the terms that hold it, and those that it is first in
    cdef list neighbours  # by variable: those that share a term with it
    cdef dict index  # from a term's changes, as bytes
    cdef tuple expansion
    cdef Vector flipped, residuals, sizes
    cdef Py_ssize_t version, order, n_pairs, n_higher

    cdef Vector changes_that_count(self)
    cdef int gather(self, int first, Vector marks, Vector piece) except -1
    cdef bint covers(self, Trial trial) noexcept
    cdef bint misses(self, Trial trial) noexcept
    cdef int fit(self, Trial trial, Vector flips) except -1
    cdef int relink(self, Py_ssize_t term) except -1
    cdef int link(self, Py_ssize_t variable, Py_ssize_t term) except -1
    cdef double* coefficients_of(self, Vector term) except NULL
    cdef int add_term(self, Vector flips, bytes key) except -1
    cdef bint holds_all(self, Py_ssize_t term, const word* flipped) noexcept
    cdef bint has_term(self, Vector flips) except -1
    cdef bint is_zero(self, Py_ssize_t term) noexcept

    cdef inline bint mostly_pairs(self) noexcept:
        """Pairs that cancel make a few larger terms appear for a while."""
        return 4 * self.n_higher <= self.n_pairs + 8

    cdef inline Py_ssize_t n_terms(self) noexcept:
        return self.starts.size - 1


cdef bytes key_of(Vector flips)
