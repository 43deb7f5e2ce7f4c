cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector


@cython.final
cdef class Distances:
    cdef Variables variables
    cdef Py_ssize_t size, capacity
    cdef Vector strings  # the points
    cdef Vector positions  # by variable, then by point
    cdef Vector weights  # by variable: of its rough term, then of its smooth term
    cdef double greatest  # no distance exceeds it
    cdef Vector focus, to_focus  # any string, and each point's distance to it
    cdef Vector changed, scratch

    cdef int clear(self, Py_ssize_t capacity) except -1
    cdef void append(self, const word* string) noexcept
    cdef void reweigh(self) noexcept
    cdef void move_focus(self, const word* string) noexcept
    cdef Py_ssize_t differences(self, const word* string) noexcept
    cdef double from_focus(self, const word* string) noexcept
    cdef void measure(self, const word* string, Py_ssize_t count, double* distances) noexcept
    cdef void shift(self, Py_ssize_t i, word value, double rough, double smooth, Py_ssize_t count,
                    double* distances) noexcept
    cdef void pull_back(self, Py_ssize_t point, const double* slopes, double* gradient) noexcept
    cdef void pull_back_focus(self, const double* slopes, double* gradient) noexcept
    cdef void add_terms(self, Py_ssize_t i, double rough, double smooth, double* sums) noexcept

    cdef inline word* string(self, Py_ssize_t point) noexcept:
        return self.strings.words + point * self.variables.n_words
