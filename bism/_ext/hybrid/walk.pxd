cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.part cimport Job, Part
from bism._ext.vector cimport Vector


@cython.final
cdef class Walk(Part):
    cdef Goal goal
    cdef Trial current
    cdef Trial hope  # `current` with the moves that did well on slightly older strings
    cdef bint merging
    cdef Vector untried  # the rest of this pass
    cdef Vector harmful  # by bit: its last flip made things worse
    cdef bint climbing, full_pass, pass_paid
    cdef Py_ssize_t passes_out, mutations
    cdef bint peaked  # it has reached a local optimum at least once
    cdef double noise, signal  # summed changes of repeats and of flips, in a noisy run

    cdef int restart(self, Trial trial) except -1
    cdef Py_ssize_t next_bit(self) except -2
    cdef Vector mutation(self, Trial base)
    cdef Py_ssize_t cheap_bit(self, Trial base, int value) noexcept
    cdef int judge_move(self, Trial base, Trial outcome, Vector flips) except -1
    cdef int judge_merge(self, Trial outcome) except -1
