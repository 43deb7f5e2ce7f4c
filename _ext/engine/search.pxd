from bism._ext.core.variables cimport Variables
from bism._ext.engine.trial cimport Trial


cdef class Search:
    cdef readonly Py_ssize_t n_bits
    cdef readonly Variables variables
    cdef bint has_constraints  # cheap ones, which a `probing` trial reads at no cost
    cdef Py_ssize_t window  # the most strings that it may have out
    cdef bint finished
    cdef bint busy  # its last step may have been long, so the engine should look at the clock

    # The next strings; none after a stretch of other work; None while it waits for values.
    cdef list propose(self)
    # Each proposal comes back once, in an order that the seed and the values fix.
    cdef int absorb(self, Trial trial) except -1
    # A finished trial that it did not propose.
    cdef int welcome(self, Trial trial) except -1
    # Values have turned out to vary between calls.
    cdef int turn_noisy(self) except -1
