cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.part cimport Part
from bism._ext.hybrid.planning.planner cimport Planner
from bism._ext.hybrid.polynomials.annealer cimport Annealer
from bism._ext.hybrid.polynomials.polynomial cimport Polynomial


@cython.final
cdef class Solver(Part):
    cdef Annealer annealer
    cdef Planner planner
    cdef Py_ssize_t version, n_runs, n_out
    cdef bint running
    cdef list predictions  # waiting to be evaluated
    cdef double work, allowance, effort, work_at_gain

    # For an estimate only.
    cdef double work_at_start, work_limit, error_at_grant
    cdef Py_ssize_t ties_left
    cdef set ties_tried
    cdef bint granted, ungrafted
    cdef Trial donor  # its best string, waiting to be grafted

    cdef Polynomial subject(self)
    cdef int renew(self, Polynomial model) except -1
    cdef int open_estimate(self, Polynomial estimate) except -1
    cdef bint is_spent(self) noexcept
    cdef int collect(self) except -1
    cdef int try_tie(self) except -1
