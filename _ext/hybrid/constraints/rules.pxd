cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.constraints.mender cimport Mender
from bism._ext.hybrid.constraints.rows cimport Rows
from bism._ext.hybrid.constraints.survey cimport Survey


@cython.final
cdef class Rules:
    cdef Variables variables
    cdef Random random
    cdef Rows rows  # None, like the mender, until there is a subset or a rejection
    cdef Mender mender
    cdef Survey survey  # None until a rejection
    # Recent shares: of the single changes of leaders that the rows forbid, and of strings rejected.
    cdef double forbidding, rejecting

    cdef bint allows(self, const word* string) noexcept
    cdef bint allows_change(self, const word* string, Py_ssize_t variable, word value) except -1
    # Changes the string until it is allowed, keeping where it differs from `base` if it can.
    # `base` may be NULL. Returns whether it succeeded; if not, the string is as it was.
    cdef bint mend(self, word* string, const word* base, Random random) except -1
    # The same, by the changes that lose least of `appeal`, which has a number for each slot.
    cdef bint mend_by(self, word* string, const word* base, Vector appeal) except -1
    # A random point, allowed if one is found. Returns whether it is.
    cdef bint draw(self, word* string) except -1

    # For the scheduler: every outcome, and the probes, each taken before the next is asked for.
    cdef int see(self, Trial trial) except -1
    cdef Trial next_probe(self)
    cdef int take(self, Trial probe) except -1

    cdef int gauge(self, Trial leader, word key) except -1
    cdef int open(self) except -1

    cdef inline bint is_settled(self) noexcept:
        return self.survey is not None and self.survey.settled

    cdef inline bint is_complete(self) noexcept:
        """Whether the rows hold every constraint that has been seen to fail."""
        return self.survey is not None and self.survey.complete and not self.survey.fooled

    cdef inline double tightness(self) noexcept:
        """How far the constraints stand in the search's way, from 0 to 1."""
        return self.forbidding if self.is_complete() else max(self.forbidding, self.rejecting)

    cdef inline bint bind(self) noexcept:
        """Whether any point is known not to be allowed."""
        return self.rows is not None and self.rows.count > 0
