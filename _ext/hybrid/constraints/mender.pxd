cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.constraints.rows cimport Cell, Row, Rows

ctypedef struct Option:
    Py_ssize_t variable
    word value
    int standing  # only options of the highest standing compete
    double score, relief
    int ties


@cython.final
cdef class Mender:
    cdef Rows rows
    cdef Random random
    cdef Vector appeal  # by slot, what it seems to add to the goal; or None
    cdef Vector touched  # by variable: the step that last changed it, or that it is intended
    cdef Vector changed, weighted  # the variables and the rows to reset afterwards
    cdef Py_ssize_t step, anchor, work
    cdef Py_ssize_t failures, version  # in a row, with this version of the rows
    cdef bint wandering

    cdef bint mend(self, word* string, const word* base, Py_ssize_t steps, Vector appeal) except -1
    cdef int protect(self, const word* string, const word* base) except -1
    cdef bint ease(self, Py_ssize_t index) except -1
    cdef void weigh_cell(self, Row* row, Cell* cell, Option* best) noexcept
    cdef void weigh(self, Row* row, Py_ssize_t variable, word value, Option* best) noexcept
