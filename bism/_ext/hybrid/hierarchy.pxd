cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.part cimport Part


@cython.final
cdef class Hierarchy(Part):
    cdef Goal goal
    cdef list groups  # this level's variables; None at the bottom
    cdef Trial pattern  # each group holds this string's bits or their complement
    cdef list climbed
    cdef Py_ssize_t stage  # counts levels, so that a job can tell that its own is over
    cdef readonly Py_ssize_t rounds
    cdef bint bits_group  # in the latest round, the bottom level did

    cdef int begin(self, list groups, Trial pattern) except -1
    cdef int add(self, Trial trial) except -1
    cdef list regroup(self, double* false_merges)
