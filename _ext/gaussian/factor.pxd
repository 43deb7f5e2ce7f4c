cimport cython

from bism._ext.core.vector cimport Vector

cdef enum:
    PANEL = 8  # vectors that are multiplied together, with their items interleaved


@cython.final
cdef class Factor:
    cdef Vector rows  # lower triangular, with the zeros stored
    cdef Vector scratch
    cdef Py_ssize_t size, stride

    cdef int clear(self, Py_ssize_t capacity) except -1
    cdef void append(self, const double* covariances, double variance, double least) noexcept
    cdef void whiten(self, double* values, double* whitened) noexcept
    cdef void multiply_transposed(self, const double* vector, Py_ssize_t stride, Py_ssize_t first,
                                  Py_ssize_t count, double* product) noexcept
    cdef void inverse_row(self, Py_ssize_t row, double* product) noexcept
    cdef void explain(self, const double* panel, Py_ssize_t stride, double* explained) noexcept

    cdef inline double* row(self, Py_ssize_t index) noexcept:
        return self.rows.reals + index * self.stride
