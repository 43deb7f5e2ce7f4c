cimport cython
from libc.stdint cimport int32_t

from bism._ext.core.bits cimport word
from bism._ext.workspace cimport Workspace


@cython.final
cdef class Edges:
    cdef Py_ssize_t n_bits, n_words, max_parents
    cdef word* ancestors  # a set of bits for each bit, which includes the bit itself
    cdef word* descendants
    cdef word* parents  # kept only under a limit
    cdef word* scratch

    # The bits that `child` may not test. The set lasts until the next call, and only ever grows.
    cdef const word* barred(self, Py_ssize_t child) noexcept nogil
    cdef void add(self, Py_ssize_t parent, Py_ssize_t child) noexcept nogil
    cdef int sort(self, Workspace workspace, int32_t* order) except -1
