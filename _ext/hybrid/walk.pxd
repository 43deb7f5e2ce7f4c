cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.bisection cimport Bisection
from bism._ext.hybrid.climbing.hope cimport Hope
from bism._ext.hybrid.climbing.plateau cimport Plateau
from bism._ext.hybrid.climbing.prospects cimport Prospects
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.part cimport Job, Part

cdef enum Kind:
    DRAW  # a random first point
    MERGE  # the walk's `hope`
    SINGLE  # one prospect
    MUTATION  # a few changes
    SHAKE  # many variables of the plateau
    BLAME  # half of a shake that did harm


@cython.final
cdef class Move(Job):
    cdef Kind kind
    cdef Trial base, trial
    cdef Py_ssize_t prospect
    cdef Bisection suspects

    cdef Trial blame(self, Plateau plateau, bint harmed)


@cython.final
cdef class Walk(Part):
    cdef Goal goal
    cdef Prospects prospects
    cdef Plateau plateau
    cdef Trial current
    cdef Hope hope
    cdef bint merging  # a MERGE is out
    cdef Vector moved  # scratch: the variables in which two strings differ
    cdef double reach  # changes added to each mutation, once the nearest strings are all known
    cdef Py_ssize_t singles_out, mutations
    cdef Py_ssize_t gains, early_gains  # moves that improved: all, and those of the first passes
    cdef bint peaked  # it has reached a local optimum, or slowed down far below its first pace
    cdef bint seeded  # the pyramid has this local optimum

    cdef int follow(self, Trial record) except -1
    cdef int turn_to(self, Goal goal) except -1
    cdef Trial first_point(self)
    cdef int plan(self, Move move) except -1
    cdef int mutate(self, Trial trial) except -1
    cdef Py_ssize_t cheap_prospect(self, Trial base, int value) noexcept
    cdef int make_room(self, Trial base, Trial trial) except -1
    cdef int judge_move(self, Move move, Trial outcome) except -1
    cdef int judge_merge(self, Trial predicted, Trial outcome) except -1
    cdef void time_the_climb(self) noexcept
