cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial

cdef enum:
    MOST_ORDER = 12


@cython.final
cdef class Polynomial:
    cdef Trial base
    cdef Py_ssize_t width  # outputs, each with a coefficient in every term
    cdef Vector starts, bits  # term t is bits[starts[t]:starts[t + 1]], ascending
    cdef Vector coefficients
    cdef double rounding
    cdef list terms_of, led_by  # by bit: the terms that hold it, and those that it is first in
    cdef list neighbours  # by bit: the bits that share a term with it
    cdef dict index  # from a term's bits, as bytes
    cdef tuple expansion
    cdef Vector flipped, residuals, sizes
    cdef Py_ssize_t version, order, n_pairs, n_higher

    cdef bint misses(self, Trial trial) noexcept
    cdef int fit(self, Trial trial, Vector flips) except -1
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
