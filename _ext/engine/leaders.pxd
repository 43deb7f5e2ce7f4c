cimport cython

from bism._ext.engine.front cimport Front
from bism._ext.engine.trial cimport Trial
from bism._ext.core.vector cimport Vector


@cython.final
cdef class Tally:
    cdef Trial mean  # the string, with the means of its fresh outputs
    cdef Vector squares  # each output's sum of squared deviations
    cdef Py_ssize_t n_samples, n_asked

    cdef int add(self, Trial trial) except -1


@cython.final
cdef class Leaders:
    cdef dict tallies  # by fingerprint
    cdef Front front
    cdef Trial nominee
    cdef Vector squares  # pooled over all tallies, per objective
    cdef Py_ssize_t degrees, turn
    cdef bint settled  # the leaders have enough samples to be tested against a target

    cdef bint offer(self, Trial trial) except -1
    cdef Trial due(self)
    cdef int rank(self) except -1
    cdef bint hopeless(self, Tally tally) except -1
