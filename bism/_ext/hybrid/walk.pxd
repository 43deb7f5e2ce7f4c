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
    cdef Vector effects  # by bit, of its last flip
    cdef Py_ssize_t n_neutral
    cdef double shake_size
    cdef bint climbing, full_pass, pass_paid
    cdef Py_ssize_t passes_out, mutations
    cdef Py_ssize_t gains, early_gains  # moves that improved: all, and within 1.5 n_bits strings
    cdef bint peaked  # it has reached a local optimum, or slowed down far below its first pace
    cdef double noise, signal  # summed changes of repeats and of flips, in a noisy run

    cdef int restart(self, Trial trial) except -1
    cdef Py_ssize_t next_bit(self) except -2
    cdef void note(self, Py_ssize_t bit, int effect) noexcept
    cdef Vector shake(self)
    cdef Vector mutation(self, Trial base)
    cdef Py_ssize_t cheap_bit(self, Trial base, int value) noexcept
    cdef int judge_move(self, Trial base, Trial outcome, Vector flips, bint in_pass) except -1
    cdef int judge_merge(self, Trial outcome) except -1
