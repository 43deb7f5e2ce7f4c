cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.gaussian.outlook cimport Outlook
from bism._ext.gaussian.process cimport GaussianProcess
from bism._ext.workspace cimport Workspace


@cython.final
cdef class Belief:
    cdef GaussianProcess model
    cdef Outlook outlook
    cdef Py_ssize_t warp
    cdef Vector values  # by trial; NaN for a failure
    cdef Vector levels  # by trial, then by pending string: the target, as far as it is believed
    cdef Vector means, variances  # by candidate
    cdef double span  # of the levels on the front
    cdef double weight  # in the current goal

    cdef int train(self, list trials, Py_ssize_t room, Workspace workspace) except -1
    cdef int choose_warp(self) except -1
    cdef int update(self, list trials, Py_ssize_t n_taken, list pending, bint noisy) except -1
    cdef int place(self, list trials, Py_ssize_t first) except -1
