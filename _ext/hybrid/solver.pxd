cimport cython

from bism._ext.hybrid.annealer cimport Annealer
from bism._ext.hybrid.part cimport Part
from bism._ext.hybrid.planner cimport Planner


@cython.final
cdef class Solver(Part):
    cdef Annealer annealer
    cdef Planner planner
    cdef Py_ssize_t version, n_runs, n_out
    cdef bint running
    cdef list predictions  # waiting to be evaluated
    cdef double work, allowance, work_at_gain

    cdef int renew(self) except -1
