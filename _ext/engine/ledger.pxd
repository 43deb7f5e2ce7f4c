cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.unsaved cimport Unsaved
from bism._ext.engine.points cimport Points
from bism._ext.engine.sequence cimport Sequence
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Ledger:
    cdef readonly Sequence sequence
    cdef public Points points
    cdef readonly object limits
    cdef Py_ssize_t max_evaluations, patience  # those of `limits`
    cdef readonly Py_ssize_t n_bits, evaluations, migrants, known, failures, n_out
    cdef public Unsaved unsaved  # with a checkpoint
    cdef readonly list told  # as events, the values adopted before the first evaluation
    cdef set learned  # the packed strings that `known` has brought
    cdef public object meanwhile  # called now and then while the search works

    cdef dict unhealed  # by its number, the trial of each evaluation that raised
    cdef dict retries  # the same for those that are being tried again
    cdef readonly object skipped  # the repr of the last exception that was skipped
    cdef Py_ssize_t skipped_at  # in evaluations
    cdef readonly Py_ssize_t streak  # calls in a row that raised
    cdef Py_ssize_t longest_streak  # of those that ended
    cdef readonly Trial last_sound  # the latest evaluation that gave values

    cdef int note(self, str kind, number=*, Trial trial=*, cause=*) except -1
    cdef bint must_stop(self) noexcept
    cdef bint broken(self) noexcept
    cdef Py_ssize_t room(self) noexcept
    cdef int prepare(self, Py_ssize_t count) except -1
    cpdef Py_ssize_t patience_left(self) except -1
    cpdef Py_ssize_t call_size(self, bint vectorized, bint skip_errors) except -1
    cpdef Py_ssize_t available(self, Py_ssize_t most) except -1
    cpdef list take(self, Py_ssize_t most)
    cpdef release(self, list trials)
    cdef int record(self, Trial trial, const double* answer, Py_ssize_t size, cause=*) except -1
    cdef int count(self, Trial trial, cause) except -1
    cdef int count_retry(self, Trial trial, cause) except -1
    cpdef settle(self, Trial trial, object value)
    cpdef settle_many(self, list trials, object values)
    cdef int screen(self, list trials) except -1
    cdef int adopt(self, Trial trial, Vector answer, cause=*) except -1
    cdef int hurry(self) except -1
    cdef bint improvise(self) except -1
    cdef Trial start_retry(self, Py_ssize_t number)
