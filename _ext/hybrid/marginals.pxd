cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.part cimport Part


@cython.final
cdef class Marginals(Part):
    cdef Goal goal
    cdef Vector odds  # that each bit is 1
    cdef list recent
    cdef double inertia  # the size of the population that the odds stand for
    cdef Py_ssize_t n_samples, settled_for

    cdef int restart(self, double inertia) except -1
    cdef int learn(self, Trial trial) except -1
