cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.trading.kalman cimport Kalman


@cython.final
cdef class Worths:
    cdef Vector units  # by objective: the median change that a trade makes
    cdef Kalman filter  # in those units

    cdef int learn(self, Trial base, Trial outcome, Vector items) except -1
    cdef double unit(self, Goal goal) noexcept
    cdef double mean(self, Py_ssize_t item, Goal goal) noexcept
