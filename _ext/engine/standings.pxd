cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.front cimport Front
from bism._ext.engine.gauge cimport Gauge
from bism._ext.engine.leaders cimport Leaders
from bism._ext.engine.log cimport Log
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Standings:
    cdef Front front  # by single values
    cdef Gauge gauge  # once the front is thinned
    cdef Leaders leaders  # by means, in a noisy run
    cdef Log log
    cdef readonly list history  # appended to or replaced, so that a snapshot can share it
    cdef Py_ssize_t judged, improved_at  # in evaluations
    cdef Vector target, unreached  # the points, and those of them still to reach
    cdef Py_ssize_t target_width
    cdef bint reached
    cdef readonly bint has_values  # some evaluation did not fail

    cdef int turn_noisy(self) except -1
    cdef bint judge(self, Trial trial) except -1
    cdef bint still_moving(self, Trial record) except -1
    cdef int note_improvement(self, Front front) except -1
    cdef int aim_at(self, Vector target, Py_ssize_t width) except -1
    cdef void strike(self, Trial trial) noexcept
    cdef Front leading(self)
    cdef Standings copy(self)
