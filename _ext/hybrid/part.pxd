from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons

cdef enum:
    LEADING = 10  # the claim of a part whose turn it is; that of a part in the background is 1
    URGENT = 1000000000  # its string goes next, outside the sharing

cdef enum Role:
    SEARCHES  # with the function itself
    FITS  # a model, so its strings are measurements
    PREDICTS  # from a model, so its strings test that


cdef class Job:
    cdef Part part
    cdef Trial staged  # its next string, until a lane is free

    # Takes the outcome of its last string, or None at first. Returns the next, or None when done.
    cdef Trial step(self, Trial outcome)


cdef class Part:
    cdef Commons commons
    cdef Role role

    # The scheduler keeps these.
    cdef list jobs  # those with a string staged, oldest first
    cdef readonly Py_ssize_t spent  # strings proposed
    cdef Py_ssize_t idle  # strings since its last record
    cdef double novelty  # the recent share of its strings that reached the function

    cdef double claim(self) noexcept
    cdef Job start(self)
    cdef int observe(self, Trial trial, Part finder, bint record) except -1
    cdef bint think(self) except -1

    cdef inline double freshness(self, double horizon) noexcept:
        """Falls from 1 as the part goes on without a record, to a quarter at `horizon` strings."""
        return 1 / ((1 + self.idle / horizon) * (1 + self.idle / horizon))
