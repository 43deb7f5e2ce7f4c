cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.engine.front cimport Front
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.polynomial cimport Polynomial


@cython.final
cdef class Annealer:
    cdef Polynomial model
    cdef Random random
    cdef Front front  # real points, and the predicted ones that beat them
    cdef Vector free_bits
    cdef Py_ssize_t width, first_objective, n_objectives, work

    # The model, laid out by bit: the terms of bit b are terms[starts[b]:starts[b + 1]].
    cdef Vector starts, terms
    # The state. slopes[b] is what bit b's flip adds to each output, from z = 0 to z = 1.
    cdef Vector flipped, outputs, slopes
    cdef Vector lacking, lacking_xor  # by term: how many of its bits are not flipped, and which
    cdef Vector prices  # by output: an objective's weight, or the price of a violation
    cdef Vector tolerances, point, component, marks

    cdef double temperature, cooling, price_step
    cdef Py_ssize_t sweeps_left
    cdef Goal goal

    cdef Py_ssize_t n_bytes(self)
    cdef int begin(self, Goal goal, Py_ssize_t sweeps) except -1
    cdef bint run(self, Py_ssize_t work) except -1
    cdef int sweep(self, double temperature) except -1
    cdef int cross(self, const word* string) except -1
    cdef int gather(self, int first, const word* string) except -1
    cdef int reset(self) except -1
    cdef bint differs(self, const word* string, Py_ssize_t bit) noexcept
    cdef void flip(self, Py_ssize_t bit) noexcept
    cdef double gain(self, Py_ssize_t bit) noexcept
    cdef double score(self) noexcept
    cdef bint feasible(self) noexcept
    cdef int offer(self) except -1
