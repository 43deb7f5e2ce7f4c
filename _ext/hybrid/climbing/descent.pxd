cimport cython

from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.climbing.signs cimport Signs
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.goal cimport Goal


@cython.final
cdef class Descent:
    cdef Goal goal
    cdef Signs signs
    cdef Commons commons
    cdef Random random
    cdef Trial current
    cdef Vector order
    cdef Py_ssize_t turn, turns_left, last_turn, tried

    cdef Trial first(self, Trial trial)
    cdef Trial step(self, Trial outcome)
