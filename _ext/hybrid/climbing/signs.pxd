cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial

cdef enum:
    UNKNOWN = 2


@cython.final
cdef class Sighting:
    cdef Trial context
    cdef int bit, sign  # of the change when the bit goes from 0 to 1


@cython.final
cdef class Signs:
    cdef Py_ssize_t n_bits, room
    cdef list neighbours  # by bit: those known to sway it
    cdef list tables  # by bit: for each pattern of its neighbours, 0 or a code for a sighting
    cdef list sightings  # by bit
    cdef dict conflicts  # by bit: two sightings that its known neighbours do not tell apart
    cdef set under_way  # bits whose conflict is being resolved
    cdef double error_rate
    cdef Vector stack, stacked

    cdef Py_ssize_t pattern(self, const word* string, Py_ssize_t bit) noexcept
    cdef int predict(self, const word* string, Py_ssize_t bit) noexcept
    cdef int observe(self, Trial context, Py_ssize_t bit, int change) except -1
    cdef bint enter(self, Sighting sighting) except -1
    cdef int link(self, Py_ssize_t bit, Py_ssize_t other) except -1
    cdef int climb(self, word* string, Random random) except -1
    cdef int mend(self, word* string, const word* before, Random random) except -1
    cdef int mark(self, Py_ssize_t bit) except -1
    cdef int mark_neighbours(self, Py_ssize_t bit) except -1
    cdef int descend(self, word* string, Py_ssize_t drift, Random random) except -1
