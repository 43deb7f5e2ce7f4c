cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.variables cimport Variables


@cython.final
cdef class Decoder:
    cdef Variables variables
    cdef list parts
    cdef dict template  # None unless a point is a dict
    cdef object dtype

    cdef object point(self, const word* string)
