cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.part cimport Part


@cython.final
cdef class Hierarchy(Part):
    cdef Goal goal
    cdef list variables  # of this level: each is the positions that flip together
    cdef list settled, doubtful  # the level's groups that are sure, and the other variables
    cdef list climbed
    cdef Trial pattern  # each variable and settled group has these bits or their complement
    cdef double agreement  # the chance that two unrelated variables agree in one climb
    cdef Py_ssize_t stage  # changes when the climbs under way become useless
    cdef Py_ssize_t height

    cdef int begin(self, list variables, Trial pattern) except -1
    cdef int add(self, Trial trial) except -1
    cdef list regroup(self)
    cdef int narrow(self, list groups) except -1
