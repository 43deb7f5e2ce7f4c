cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector
from bism._ext.gaussian.process cimport GaussianProcess

cdef enum:
    MOST_TABLED = 256  # values of an unordered variable


@cython.final
cdef class Outlook:
    cdef GaussianProcess model
    cdef Vector slots  # by variable: where its values' sums begin, or -1
    cdef Vector joint_sums, additive_sums  # by slot
    cdef Vector nearest  # by slot: the least distance to a point with that value
    cdef Vector terms, neighbour  # scratch
    cdef double joint_totals[3]  # with one less 1 than the focus has, as many, and one more
    cdef double additive_total, mean, least_distance

    cdef int look_from(self, const word* string) except -1
    cdef Py_ssize_t direction(self, Py_ssize_t i, word value) noexcept
    cdef double gain(self, Py_ssize_t i, word value, double optimism) noexcept
    cdef double expected_gain(self, Py_ssize_t i, word value) noexcept
