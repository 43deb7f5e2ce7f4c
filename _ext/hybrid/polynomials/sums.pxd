cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.polynomials.polynomial cimport Polynomial


@cython.final
cdef class Sums:
    cdef Polynomial model
    cdef Py_ssize_t width
    # slopes[c] is what change c adds to each output, over the base's value of that variable.
    cdef Vector outputs, slopes
    cdef Vector made  # by change: 1 or 0, and a last 1 that makes triples of the pairs
    # By change, from these starts: the two other changes and the coefficients of its pairs and
    # triples, and its larger terms.
    cdef Vector small_starts, others, coefficients
    cdef Vector large_starts, large_terms
    cdef Vector lacking, lacking_xor  # by large term: how many of its changes are not made; which

    cdef Py_ssize_t n_bytes(self)
    cdef void reset(self) noexcept
    cdef Py_ssize_t shift(self, Py_ssize_t change, int step) noexcept
    cdef void shift_large(self, Py_ssize_t change, int step) noexcept
