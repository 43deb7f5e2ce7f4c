cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.gaussian.process cimport GaussianProcess
from bism._ext.gaussian.survey cimport Survey
from bism._ext.hybrid.commons cimport Commons
from bism._ext.workspace cimport Workspace

cdef enum:
    MOST_PENDING = 32  # that the models know of; older ones are only kept from being repeated


@cython.final
cdef class Belief:
    cdef GaussianProcess model
    cdef Survey survey
    cdef Py_ssize_t warp
    cdef Vector values  # by trial
    cdef Vector levels  # by trial, then by pending string: the target, as far as it is believed
    cdef Vector means, variances  # by candidate
    cdef double span  # of the levels on the front
    cdef double weight  # in the current goal

    cdef int train(self, list trials, Py_ssize_t room, Workspace workspace) except -1
    cdef int choose_warp(self) except -1
    cdef int update(self, list trials, Py_ssize_t n_taken, list pending, bint noisy) except -1


@cython.final
cdef class Beliefs:
    cdef Commons commons
    cdef list trials  # the evaluations that the models hold or are about to, oldest first
    cdef Py_ssize_t n_taken  # those that they hold
    cdef Py_ssize_t until_training  # evaluations
    cdef list members  # one for each objective, then `margin` if there is one
    cdef Belief margin  # of the costly constraints together, or None
    cdef double threshold  # its level between the feasible and the infeasible
    cdef bint varied  # not all outcomes are alike
    cdef Vector front  # rows of the levels
    cdef Vector merits  # by trial, under the current goal

    cdef int add(self, Trial trial) except -1
    cdef Py_ssize_t betters(self, Trial trial) noexcept
    cdef int thin(self) except -1
    cdef int refresh(self, list pending) except -1
    cdef int read_values(self) except -1
    cdef int find_threshold(self) except -1
    cdef int find_front(self, Py_ssize_t n_rows) except -1
    cdef bint covers(self, Py_ssize_t a, Py_ssize_t b) noexcept
    cdef int draw_goal(self) except -1
    cdef Trial ranked(self, Py_ssize_t rank)
    cdef int forecast(self, const word* strings, Py_ssize_t count, bint as_gains) except -1
    cdef double promise(self, Py_ssize_t candidate) noexcept
