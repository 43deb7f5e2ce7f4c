cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.guiding.beliefs cimport Beliefs

ctypedef struct Change:
    double gain
    word value
    word variable


@cython.final
cdef class Scout:
    cdef Commons commons
    cdef Variables variables
    cdef Random random
    cdef Beliefs beliefs
    cdef double throng  # from 0 with a hundred variables to 1 with two hundred
    cdef Vector tried  # a table of the strings' hashes, in which newer ones replace older
    cdef Vector here  # the string whose changes are listed
    cdef Vector listed  # Changes, the best first
    cdef Py_ssize_t n_changes
    cdef Vector candidates  # strings
    cdef Py_ssize_t n_candidates
    cdef Trial best  # the best evaluation under the current goal
    cdef Trial found  # the most promising string so far
    cdef double promise

    cdef int mark(self, const word* string) except -1
    cdef bint is_new(self, const word* string) noexcept
    cdef Trial near(self)
    cdef Trial wide(self)
    cdef int draw_gains(self, double caution) except -1
    cdef double thrift(self, Change change, double sparsity) noexcept
    cdef Trial blind(self, Py_ssize_t most)
    cdef Trial shaken(self, Trial base, Py_ssize_t count)
    cdef int climb(self, const word* start, Py_ssize_t steps) except -1
    cdef Py_ssize_t pick(self, double least) except -2
    cdef double promise_of(self, Py_ssize_t candidate) noexcept
    cdef int list_changes(self, const word* string, double optimism) except -1
    cdef int list_change(self, Py_ssize_t i, word value, double optimism) except -1
    cdef int shortlist(self) except -1
    cdef word* draft(self) except NULL
    cdef int submit(self, word* string) except -1
    cdef bint make_change(self, word* string, Py_ssize_t index, double least_gain) noexcept

    cdef inline word* candidate(self, Py_ssize_t index) noexcept:
        return self.candidates.words + index * self.here.size

    cdef inline Change* changes(self) noexcept:
        return <Change*>self.listed.words
