cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Gauge:
    cdef Vector origins, scales  # they put the first front between 0 and 1 in each objective
    cdef Vector weights, radii  # of each direction
    cdef Vector extremes  # each objective's best at its last gain
    cdef double total, last_total  # of the radii, now and at the last gain

    cdef bint gains(self, Trial trial) noexcept
