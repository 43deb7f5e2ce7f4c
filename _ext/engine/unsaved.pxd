cimport cython

from bism._ext.engine.outputs cimport Outputs
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Unsaved:
    cdef readonly list evaluations, events
    cdef readonly Py_ssize_t stage  # how often a replay found that the search had changed
    cdef readonly Py_ssize_t n_events  # saved or not

    cdef int add_evaluation(self, Py_ssize_t number, Trial trial, Outputs outputs) except -1
    cdef int add_event(self, event) except -1


cdef list answer_of(Trial trial, Outputs outputs)
