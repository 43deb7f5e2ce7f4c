cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.bisection cimport Bisection
from bism._ext.hybrid.climbing.signs cimport Sighting, Signs
from bism._ext.hybrid.goal cimport Goal

# What is out: nothing yet, a string, or that string with the sighting's bit flipped.
cdef enum Asked:
    NOTHING, CONTEXT, FLIP


@cython.final
cdef class Resolve:
    cdef Signs signs
    cdef Goal goal
    cdef Sighting sighting
    cdef Bisection suspects
    cdef Asked phase
    cdef Trial context

    cdef Trial step(self, Trial outcome)
