cimport cython

from bism._ext.engine.trial cimport Trial


@cython.final
cdef class NoiseCheck:
    cdef Trial leader  # the best string that the function itself has evaluated
    cdef Trial repeated  # the leader whose second evaluation is on its way
    cdef Py_ssize_t n_seen, due_at
    cdef bint begun
    cdef double scale  # of the first finite value, but at most 1

    cdef void see(self, Trial trial) noexcept
    cdef Trial due(self, Py_ssize_t n_given)
    cdef bint hasten(self, Py_ssize_t n_given) noexcept
    cdef bint differs(self, Trial again) noexcept
