cimport cython

from bism._ext.engine.outputs cimport Outputs


@cython.final
cdef class Screen:
    cdef object constraints, dtype
    cdef bint vectorized

    cdef int run(self, list trials, Py_ssize_t n_bits, Outputs outputs) except -1
    cdef int run_batch(self, list trials, Py_ssize_t n_bits, Outputs outputs) except -1
