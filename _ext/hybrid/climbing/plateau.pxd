cimport cython

from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector


@cython.final
cdef class Plateau:
    cdef Vector members  # the variables whose last change did nothing
    cdef Vector places  # by variable: 1 + its place among the members, or 0
    cdef double shake_size

    cdef int note(self, Py_ssize_t variable, bint neutral) except -1
    cdef Vector draw(self, Random random)
    cdef void adapt(self, bint harmed) noexcept
    cdef bint holds_all(self, Vector variables) noexcept
