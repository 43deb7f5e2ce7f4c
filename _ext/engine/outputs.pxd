cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.core.vector cimport Vector


@cython.final
cdef class Outputs:
    cdef Vector signs, scratch
    cdef bint several
    cdef readonly Py_ssize_t n_objectives  # 0 until known
    cdef Py_ssize_t n_cheap, n_costly  # as the user counts them; -1 until known

    cdef Vector read(self, object value)
    cdef list read_many(self, object values, Py_ssize_t count)
    cdef int expect_objectives(self, Py_ssize_t count, str source) except -1
    cdef int expect_costly(self, Py_ssize_t count) except -1
    cdef int fill(self, Trial trial, const double* answer, Py_ssize_t size) except -1
    cdef int fill_cheap(self, Trial trial, const double* values, Py_ssize_t size) except -1
    cdef double sign(self, Py_ssize_t objective) noexcept


cdef Vector numbers(object value, str source)
cdef object table(object values, Py_ssize_t count, str source)
