cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables


@cython.final
cdef class Rules:
    cdef Variables variables

    cdef bint allows(self, const word* string) noexcept
    # Changes the string until it is allowed, keeping where it differs from `base` if it can.
    # `base` may be NULL. Returns whether it succeeded.
    cdef bint mend(self, word* string, const word* base, Random random) except -1
