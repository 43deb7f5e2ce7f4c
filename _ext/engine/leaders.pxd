cimport cython

from bism._ext.engine.front cimport Front
from bism._ext.engine.noise cimport Noise, Tally
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Leaders:
    cdef Noise noise
    cdef dict tallies  # by fingerprint
    cdef list leading  # the tallies whose lower bounds no other's dominates
    cdef Front bounds, estimates  # theirs
    cdef Front hurdle  # what a new string must come near, to become a rival
    cdef Front front  # their strings and fresh means, which are the answer
    cdef Py_ssize_t n_changes  # since the last ranking
    cdef Front best_bounds  # ever
    cdef bint gained  # the last ranking clearly passed those
    cdef Py_ssize_t n_seen, gained_at, turn
    cdef double top_stake
    cdef double credit  # repeats that are owed

    cdef bint offer(self, Trial trial) except -1
    cdef bint admit(self, Trial trial) except -1
    cdef double share(self) noexcept
    cdef Trial due(self)
    cdef bint goes_first(self, Tally rival, Tally leader) noexcept
    cdef int rank(self) except -1
    cdef int cut_rivals(self) except -1
    cdef Trial bound(self, Tally tally)
    cdef double stake(self, Tally tally) noexcept
    cdef list sure_means(self)
    cdef Leaders copy(self)

    cdef inline bint wants_repeat(self) noexcept:
        return self.credit >= 1
