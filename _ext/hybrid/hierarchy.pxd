cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.part cimport Part


@cython.final
cdef class Group:
    cdef Vector members  # variables that move together
    cdef Vector patterns  # a row of the members' values for each
    cdef Py_ssize_t n_patterns

    cdef void write(self, Py_ssize_t pattern, word* string, Variables variables) noexcept


@cython.final
cdef class Hierarchy(Part):
    cdef Goal goal
    cdef list groups  # of this level, or None between rounds
    cdef list settled, doubtful  # the next level's groups that are sure, and this one's others
    cdef list climbed
    cdef bint patient  # it goes on with the groups that join, however many do not
    cdef Vector scope  # the variables that it works on, if not all
    cdef Trial backdrop  # then the values of the others, for this level
    cdef double agreement  # the chance that two unrelated groups agree in one climb
    cdef Py_ssize_t stage  # changes when the climbs under way become useless
    cdef Py_ssize_t height

    cdef int begin(self, list groups) except -1
    cdef int add(self, Trial trial) except -1
    cdef bint leave_loners(self, list bundles) except -1
    cdef list regroup(self)
    cdef int narrow(self, list bundles) except -1
    cdef Group single(self, Py_ssize_t variable)
    cdef Group joined(self, list bundle)
