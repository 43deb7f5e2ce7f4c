cimport cython
from cpython.object cimport PyObject

from bism._ext.engine.trial cimport Trial


@cython.final
@cython.no_gc
cdef class Queue:
    cdef PyObject** ring  # owns its trials; its length is a power of two
    cdef Py_ssize_t mask, head, size

    cdef int grow(self) except -1
    cdef int append(self, Trial trial) except -1
    cdef int prepend(self, Trial trial) except -1
    cdef Trial pop(self)
    cdef Py_ssize_t find(self, Py_ssize_t serial) noexcept
    cdef Trial pop_at(self, Py_ssize_t index)

    cdef inline PyObject* at(self, Py_ssize_t index) noexcept:
        return self.ring[(self.head + index) & self.mask]
