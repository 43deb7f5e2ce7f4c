cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.guiding.belief cimport Belief


@cython.final
cdef class Beliefs:
    cdef Commons commons
    cdef list trials  # the evaluations that the models hold or are about to, oldest first
    cdef Py_ssize_t n_kept  # after thinning
    cdef Py_ssize_t n_taken  # those that they hold
    cdef Py_ssize_t until_training  # evaluations
    cdef list members  # one for each objective, then `margin` if there is one
    cdef Belief margin  # of the costly constraints and the failures together, or None
    cdef double threshold  # its level between the feasible and the infeasible
    cdef double misfits  # the recent share of evaluations that were infeasible or failed
    cdef bint varied  # some outcome is better than another, in a way that matters yet
    cdef Py_ssize_t stall  # evaluations since the last clear gain
    cdef double last_gain  # the first objective's value then
    cdef Vector front  # rows of the levels
    cdef Vector merits  # by trial, under the current goal

    cdef int add(self, Trial trial, bint record) except -1
    cdef bint is_clear_gain(self, Trial record) noexcept
    cdef double rank(self, Trial trial) noexcept
    cdef int thin(self) except -1
    cdef int refresh(self, list pending) except -1
    cdef int read_values(self) except -1
    cdef int read_margins(self) except -1
    cdef int find_threshold(self) except -1
    cdef int find_front(self, Py_ssize_t n_rows) except -1
    cdef bint covers(self, Py_ssize_t a, Py_ssize_t b) noexcept
    cdef int draw_goal(self) except -1
    cdef Trial ranked(self, Py_ssize_t rank)
    cdef int forecast(self, const word* strings, Py_ssize_t count, bint as_gains) except -1
    cdef double promise(self, Py_ssize_t candidate) noexcept
