from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.random cimport Random
from bism._ext.vector cimport Vector


cdef class Climb:
    cdef Goal goal
    cdef Trial current
    cdef list groups  # of positions that flip together; None for single bits
    cdef Vector order
    cdef Py_ssize_t turn, turns_left
    cdef bint to_the_top

    cdef Trial step(self, Trial outcome)


cdef Climb new_climb(Goal goal, Random random, list groups, Py_ssize_t n_bits, bint to_the_top)
cdef void flip_group(Trial trial, Vector group) noexcept
