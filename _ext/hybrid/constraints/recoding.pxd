cimport cython

from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.engine.search cimport Search
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.constraints.rows cimport Rows


@cython.final
cdef class Recoding:
    cdef Variables outer, inner
    # Inner variable i stands for members[starts[i]:starts[i + 1]]: a group, or one variable.
    cdef Vector starts, members
    cdef Search search  # of the inner variables
    cdef dict pending  # from each string that is out to the search's own
    cdef bint refuted  # a feasible string had no code

    cdef list propose(self)
    cdef bint absorb(self, Trial trial) except -1
    cdef int welcome(self, Trial trial) except -1


# None unless some groups of bits have exactly one 1 each, and no two of them overlap.
cdef Recoding recoding_for(Rows rows)
