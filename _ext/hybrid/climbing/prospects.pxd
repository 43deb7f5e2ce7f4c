cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.changes cimport Changes


# A prospect is a number: one for each variable and other level, then two for each long range,
# for a stride down and a stride up.
@cython.final
cdef class Prospects:
    cdef Variables variables
    cdef Changes changes
    cdef Random random
    cdef Vector long_ranges, strides
    cdef Vector worths, ages  # by variable and level, then by stride: as last measured, and when
    cdef Vector unmeasured
    cdef Vector order, places  # the first `n_open` have not been tried since the last gain
    cdef Py_ssize_t n_open
    cdef double age  # grows as the point moves
    cdef double typical  # the median size of a change in value

    cdef int forget(self) except -1
    cdef void moved(self, double distance, bint gained) noexcept
    cdef Py_ssize_t take(self, const word* string) noexcept
    cdef Py_ssize_t most_promising(self, Vector prospects, Py_ssize_t count,
                                   const word* string) noexcept
    cdef void close(self, Py_ssize_t prospect) noexcept
    cdef void reopen(self, Py_ssize_t prospect) noexcept
    cdef void swap(self, Py_ssize_t prospect, Py_ssize_t place) noexcept
    cdef Py_ssize_t variable(self, Py_ssize_t prospect) noexcept
    cdef Py_ssize_t here(self, Py_ssize_t variable, const word* string) noexcept
    cdef Py_ssize_t there(self, Py_ssize_t prospect, const word* string) noexcept
    cdef double loss(self, Py_ssize_t prospect, const word* string) noexcept
    cdef void make(self, Py_ssize_t prospect, word* string) noexcept
    cdef void learn(self, Py_ssize_t prospect, const word* string, double gain) noexcept
