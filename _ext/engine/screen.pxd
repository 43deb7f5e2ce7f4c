cimport cython

from bism._ext.engine.outputs cimport Outputs
from bism._ext.engine.points cimport Points
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Screen:
    cdef tuple functions
    cdef Points points
    cdef bint vectorized

    cdef int run(self, list trials, Outputs outputs) except -1
    cdef int run_one(self, Trial trial, Outputs outputs) except -1
    cdef int run_batch(self, list trials, Outputs outputs) except -1
