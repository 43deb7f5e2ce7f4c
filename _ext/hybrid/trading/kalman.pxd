cimport cython

from bism._ext.core.bits cimport get_bit
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial


cdef inline double direction(Trial base, Py_ssize_t bit) noexcept:
    """1 if a flip sets the bit, and -1 if it clears it."""
    return 1 - 2 * <int>get_bit(base.bits, bit)


cdef Vector signed_flips(Trial base, Vector flips)


@cython.final
cdef class Kalman:
    cdef Py_ssize_t n_items, n_outputs
    cdef double first_doubt, drift, noise  # variances
    cdef Vector means, doubts  # [output][item]

    cdef int widen(self, Py_ssize_t n_outputs) except -1
    cdef void update(self, Py_ssize_t output, Vector items, double change) noexcept

    cdef inline double mean(self, Py_ssize_t output, Py_ssize_t item) noexcept:
        return self.means.reals[output * self.n_items + item]

    cdef inline double doubt(self, Py_ssize_t output, Py_ssize_t item) noexcept:
        return self.doubts.reals[output * self.n_items + item]
