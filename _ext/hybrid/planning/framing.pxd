cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.constraints.rows cimport Rows
from bism._ext.hybrid.planning.plane cimport Plane
from bism._ext.hybrid.planning.program cimport Program
from bism._ext.hybrid.polynomials.polynomial cimport Polynomial


@cython.final
cdef class Framing:
    cdef Rows rows
    cdef Trial base
    cdef Py_ssize_t work
    cdef bint whole  # the program holds every change of the base
    cdef Vector variables, values, effects  # by change; effects is [change][output of the base]

    cdef double* add(self, Py_ssize_t variable, word value) except NULL
    cdef int read_plane(self, Plane plane) except -1
    cdef int read_polynomial(self, Polynomial model, Vector known, Random random) except -1
    cdef int add_slope(self, Polynomial model, const word* marks, Py_ssize_t change, double sign,
                       double* effects) except -1
    cdef Program program(self, bint with_cheap)
    cdef int enter_rows(self, Program program, Py_ssize_t first) except -1
