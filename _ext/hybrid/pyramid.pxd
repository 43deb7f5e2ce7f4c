cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.climbing.signs cimport Signs
from bism._ext.hybrid.part cimport Part


@cython.final
cdef class Pyramid(Part):
    cdef Signs signs
    cdef Py_ssize_t detour_credit
    cdef list levels
    cdef set members  # fingerprints

    cdef Signs signs_for(self, Trial trial)
    cdef int add(self, Trial trial, Py_ssize_t height) except -1
