cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.engine.front cimport Front
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.planning.program cimport Program

cdef enum:
    CORE_WORDS = 2
    CORE_SIZE = 64 * CORE_WORDS

ctypedef struct State:  # the program's outputs follow it in memory
    word undone[CORE_WORDS]  # the members of the core in which it differs from the relaxation
    double worth  # its weighted objectives, plus its slacks at their prices
    double distance  # from the limits that bind, at their prices
    double bound  # on the weighted objectives of whatever may come of it


@cython.final
cdef class CoreSearch:
    cdef Program program
    cdef Variables variables
    cdef Trial base
    cdef Front front
    cdef Py_ssize_t beam, stride, done, work
    cdef bint exact  # no state that could have led to a better string has been dropped
    cdef double grain  # the least gain that counts
    cdef double cutoff  # with several objectives, the bound of the best state dropped so far
    cdef Vector weights, tolerances, point, step
    cdef Vector core  # changes, nearest to break-even first
    cdef Vector losses, rates  # by place in the core: the least of any change from there on
    cdef Vector states, merged, bounds

    cdef int begin(self, Goal goal, Random random) except -1
    cdef int choose_core(self, Random random) except -1
    cdef double loss(self, Py_ssize_t change) noexcept
    cdef bint run(self, Py_ssize_t work) except -1
    cdef int branch(self) except -1
    cdef int appraise(self, State* state) except -1
    cdef bint dominates(self, const double* a, const double* b) noexcept
    cdef int narrow(self) except -1
    cdef int offer(self, State* state) except -1

    cdef inline bint is_made(self, Py_ssize_t change) noexcept:
        return self.program.shares.reals[change] > 0.5
