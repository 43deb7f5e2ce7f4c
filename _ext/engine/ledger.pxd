cimport cython

from bism._ext.engine.sequence cimport Sequence
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Ledger:
    cdef readonly Sequence sequence
    cdef readonly Py_ssize_t n_bits, evaluations, migrants, n_out
    cdef public Py_ssize_t max_evaluations, patience
    cdef public object dtype
    cdef readonly object skipped  # the repr of the last exception that was skipped
    cdef Py_ssize_t skipped_at  # in evaluations
    cdef public object meanwhile  # called now and then while the search works
    cdef dict asked  # by packed string, the trials that `ask` gave out
    cdef public list unsaved  # with a checkpoint, the evaluations that it does not hold yet
    cdef public Py_ssize_t stage  # how often a replay found that the search had changed

    cdef bint must_stop(self) noexcept
    cpdef Py_ssize_t available(self, Py_ssize_t most) except -1
    cpdef list take(self, Py_ssize_t most)
    cpdef release(self, list trials)
    cdef int record(self, Trial trial, const double* answer, Py_ssize_t size) except -1
    cpdef settle(self, Trial trial, object value)
    cpdef settle_many(self, list trials, object values)
    cdef list told_trials(self, object strings)
    cdef int screen_unasked(self, list told) except -1
    cdef int prepare(self, Py_ssize_t count) except -1
