cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.neighbours cimport Neighbours
from bism._ext.hybrid.part cimport Part


@cython.final
cdef class Pyramid(Part):
    cdef Neighbours neighbours
    cdef list levels
    cdef set members  # fingerprints

    cdef int add(self, Trial trial, Py_ssize_t height) except -1
