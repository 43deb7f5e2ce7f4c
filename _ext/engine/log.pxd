cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.front cimport Front
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Log:
    # Snapshots share these, so while they are `lent` rows are only appended.
    cdef bint lent
    cdef Vector strings, values
    cdef Vector marks  # twice the row's number among all evaluations, plus 1 if it is feasible
    cdef Py_ssize_t n_words, n_objectives, max_bytes, most_rows
    cdef Py_ssize_t size  # the rows of the vectors that are this log's
    cdef readonly Py_ssize_t total  # with the rows that were dropped
    cdef Py_ssize_t last_healed
    cdef list late  # in a snapshot, the trials added since it was taken

    cdef int add(self, Trial trial, Front front) except -1
    cdef bint heal(self, Trial trial) except -1
    cdef int widen(self, Trial trial) except -1
    cdef int shed(self, Front front) except -1
    cdef Log snapshot(self)
