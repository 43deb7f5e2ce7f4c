cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.engine.front cimport Front
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.changes cimport Changes
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.polynomials.polynomial cimport Polynomial
from bism._ext.hybrid.polynomials.sums cimport Sums


@cython.final
cdef class Annealer:
    cdef Polynomial model
    cdef Changes changes
    cdef Random random
    cdef Front front  # real points, and the predicted ones that beat them
    cdef Vector free_changes
    cdef Py_ssize_t width, first_objective, n_objectives, work

    cdef Sums sums
    cdef Vector outputs, slopes  # those of the sums
    cdef Vector held  # by variable: its change, or UNCHANGED
    cdef Vector n_chosen  # by subset
    cdef Py_ssize_t n_misfits  # subsets of a size that is not allowed
    cdef Vector prices  # by output: an objective's weight, or the price of a violation
    cdef Vector tolerances, point, component, former, marks

    cdef double temperature, cooling, price_step
    cdef Py_ssize_t sweeps_left
    cdef Goal goal
    cdef double leeway  # the loss that the model cannot tell from none; 0 if it is exact
    cdef Trial tie  # after a run, a string within that of the best, or None

    cdef Py_ssize_t n_bytes(self)
    cdef int begin(self, Goal goal, Py_ssize_t sweeps) except -1
    cdef bint run(self, Py_ssize_t work) except -1
    cdef int sweep(self, double temperature) except -1
    cdef int cross(self, const word* string, double leeway) except -1
    cdef int go_to(self, const word* string) except -1
    cdef int find_tie(self, const word* best) except -1
    cdef bint swap(self, Py_ssize_t change, double least_gain) except -1
    cdef bint is_at_limit(self, Py_ssize_t variable) noexcept
    cdef bint is_chosen(self, Py_ssize_t variable) noexcept
    cdef void recount(self, Py_ssize_t variable) noexcept
    cdef Trial string(self)
    cdef int reset(self) except -1
    cdef bint differs(self, const word* string, Py_ssize_t variable) noexcept
    cdef void hold(self, Py_ssize_t variable, Py_ssize_t change) noexcept
    cdef void toggle(self, Py_ssize_t change) noexcept
    cdef double gain(self, Py_ssize_t change) noexcept
    cdef double score(self) noexcept
    cdef bint feasible(self) noexcept
    cdef int offer(self) except -1
