cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.part cimport Job, Part


cdef class Walk


@cython.final
cdef class Move(Job):
    cdef Trial base, trial
    cdef Vector flips  # None for a merge, or for a random first string
    cdef Vector suspects  # of a shake that did harm: one of these bits is not neutral
    cdef bint in_pass, is_shake
    cdef Py_ssize_t gains  # the walk's when this began, or -1 if some were still to be merged

    cdef Trial blame(self, Walk walk, bint harmed)


@cython.final
cdef class Walk(Part):
    cdef Goal goal
    cdef Trial current
    cdef Trial hope  # `current` with the moves that did well on slightly older strings
    cdef bint merging
    cdef Vector untried  # the rest of this pass
    cdef Vector effects  # by bit, of its last flip
    cdef Vector neutral, places  # the neutral bits, and by bit its place among them
    cdef double shake_size
    cdef double reach  # flips added to each mutation, once the nearest strings are all known
    cdef bint climbing, full_pass, pass_paid
    cdef Py_ssize_t passes_out, mutations
    cdef Py_ssize_t gains, early_gains  # moves that improved: all, and within 1.5 n_bits strings
    cdef bint peaked  # it has reached a local optimum, or slowed down far below its first pace
    cdef double noise, signal  # summed changes of repeats and of flips, in a noisy run

    cdef int follow(self, Trial record) except -1
    cdef int restart(self, Trial trial) except -1
    cdef int turn_to(self, Goal goal) except -1
    cdef Py_ssize_t next_bit(self) except -2
    cdef int note(self, Py_ssize_t bit, int effect) except -1
    cdef Vector shake(self)
    cdef Vector mutation(self, Trial base)
    cdef Py_ssize_t cheap_bit(self, Trial base, int value) noexcept
    cdef int judge_move(self, Move move, Trial outcome) except -1
    cdef int judge_merge(self, Trial outcome) except -1
