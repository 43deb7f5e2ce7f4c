cimport cython

from bism._ext.core.bits cimport word
from bism._ext.engine.trial cimport Trial
from bism._ext.core.vector cimport Vector


@cython.final
cdef class Cache:
    cdef Vector table
    cdef Py_ssize_t n_slots, stride, count, max_bytes

    cdef word* find(self, word key, word check) noexcept
    cdef bint holds(self, Trial trial) noexcept
    cdef bint recall(self, Trial trial) except -1
    cdef int store(self, Trial trial) except -1
    cdef int rebuild(self, Py_ssize_t n_slots, Py_ssize_t stride) except -1
