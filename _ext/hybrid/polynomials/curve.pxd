cimport cython

from bism._ext.core.vector cimport Vector


@cython.final
cdef class Curve:
    cdef Vector values  # of one output, for each string
    cdef bint straight  # whether the values are only shifted and scaled
    cdef double mean, deviation  # of the values, if so
    cdef Vector ascending, basis
    cdef Py_ssize_t size, n_shapes

    cdef int settle(self, Py_ssize_t size) except -1
    cdef int score(self) except -1
    cdef void add_values(self, bint logarithm) noexcept
    cdef void keep_shape(self) noexcept
    cdef float* shape(self, Py_ssize_t index) noexcept
    cdef void follow(self, const float* predictions, float* targets) noexcept
