cimport cython

from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.trading.worths cimport Worths


@cython.final
cdef class Market:
    cdef Random random
    cdef Worths worths
    # [bit][value]: how often it was offered in return, and helped; and what its last flip gained.
    cdef Vector offers, takes, last_gains
    # By the value given up: the trades that gained, and the mean size of a blind flip's change.
    cdef Vector gains, steps, n_steps
    cdef Py_ssize_t n_surveys, n_coupled
    cdef Trial listed
    cdef tuple positions  # of its 0s and of its 1s

    cdef Vector holders(self, Trial base, int value)
    cdef int value_to_give(self, bint blind) noexcept
    cdef Py_ssize_t pick(self, Trial base, Vector holders, Vector used, Goal goal, int draws,
                         bint in_return) noexcept
    cdef Py_ssize_t pick_flip(self, Trial base, double heat, double* least) except -1
    cdef void note_offer(self, Trial base, Py_ssize_t bit, bint taken) noexcept
    cdef void note_step(self, int value, double gain) noexcept
    cdef void note_survey(self, double gain) noexcept
    cdef bint wants_survey(self, double steep) noexcept
    cdef double gentle_step(self) noexcept
    cdef double steepness(self) noexcept
    cdef double coupling(self) noexcept
