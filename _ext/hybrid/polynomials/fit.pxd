cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.polynomials.curve cimport Curve
from bism._ext.hybrid.polynomials.design cimport Design
from bism._ext.hybrid.polynomials.scan cimport Scan
from bism._ext.hybrid.polynomials.terms cimport Term, Terms
from bism._ext.workspace cimport Workspace

cdef double PROMISING  # a share of the variance on new strings that chance seldom explains


@cython.final
cdef class Fit:
    cdef Design design
    cdef Curve curve
    cdef Terms terms
    cdef Scan scan
    cdef Vector targets, residuals, predictions  # floats, by string
    cdef double intercept
    cdef readonly double explained  # of the targets' variance, on strings not yet fitted
    cdef readonly double unexplained  # the same share as the fit itself estimates it
    cdef readonly double freedom  # the fit's degrees of freedom per string
    cdef double error  # the variance of a coefficient's estimate
    cdef double freedom_sum, unexplained_before, enough
    cdef int phase, n_scans, n_sweeps
    cdef Py_ssize_t cursor, n_fitted
    cdef readonly Py_ssize_t work

    cdef Py_ssize_t n_bytes(self) noexcept
    cdef bint interacts(self) noexcept
    cdef int begin(self) except -1
    cdef bint run(self, Py_ssize_t work, Workspace workspace) except -1
    cdef void predict(self, Term* term) noexcept
    cdef int judge(self) except -1
    cdef void bend(self) noexcept
    cdef int begin_scan(self) except -1
    cdef void update(self, Term* term) noexcept
    cdef int end_sweep(self) except -1
    cdef void measure(self) noexcept
