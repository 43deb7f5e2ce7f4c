cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.spaces.decoder cimport Decoder


@cython.final
cdef class Points:
    cdef readonly object space, dtype
    cdef Decoder decoder
    cdef Py_ssize_t n_bits
    cdef bint is_bits

    cdef object one(self, Trial trial)
    cdef object each(self, list trials)
    cdef object batch(self, list trials)
    cdef str describe(self, Trial trial)
    cdef tuple trials(self, object points, dict asked)
    cdef list as_asked(self, list points, dict asked)
    cdef object packed(self, list trials)
