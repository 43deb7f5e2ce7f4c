cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.constraints.rows cimport Slots


@cython.final
cdef class Sweep:
    cdef Slots slots
    cdef Trial base
    cdef Vector wanted  # the constraints to record
    cdef list moved, margins  # by constraint: the slots that moved it, and its margin after each
    cdef Vector members, outsiders, sizes  # by subset: an item in it, one outside, and its size
    cdef Py_ssize_t slot  # the one being probed

    cdef Trial next_probe(self)
    cdef int take(self, Trial probe) except -1
    cdef word probed_value(self, Py_ssize_t slot) noexcept
    cdef bint fits_subset(self, Py_ssize_t subset, int added) noexcept
    cdef int slopes(self, Py_ssize_t constraint, bint rooted, Vector slots, Vector slopes) except -1
    cdef int part_partners(self, Vector slots, Vector slopes) except -1


cdef double straightened(double margin, bint rooted) noexcept
cdef Trial probe_of(Trial trial)
