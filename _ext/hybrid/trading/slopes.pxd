cimport cython

from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.trading.kalman cimport Kalman


@cython.final
cdef class Slopes:
    cdef Py_ssize_t n_bits
    cdef Kalman filter

    cdef int learn(self, Trial base, Trial trial, Vector flips) except -1
    cdef double change(self, Trial base, Py_ssize_t bit, Py_ssize_t output) noexcept
    cdef double gain(self, Trial base, Py_ssize_t bit, Goal goal) noexcept
    cdef int repair(self, Trial base, Vector flips, Goal goal, Random random) except -1
    cdef double violation_after(self, Trial base, const double* outputs, Py_ssize_t bit) noexcept
    cdef Trial loosest(self, Trial base)
