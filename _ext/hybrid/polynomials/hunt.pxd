cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.bisection cimport Bisection
from bism._ext.hybrid.polynomials.polynomial cimport Polynomial

cdef enum HuntState:
    HUNTING
    CAUGHT  # the term is in `found`
    TOO_DEEP  # the term has more changes than a polynomial takes
    LOST  # a test failed, or another hunt caught the term


# With `found`, the model misses the first `high` of the pool, and not the first `low`.
@cython.final
cdef class Hunt(Bisection):
    cdef Polynomial model
    cdef Vector found  # changes of the term so far
    cdef Py_ssize_t version
    cdef Trial witness  # the outcome of `found` with the first `high`
    cdef HuntState state

    cdef Py_ssize_t expected  # the term's likely order, or 0
    cdef Py_ssize_t n_linked  # then the pool starts with these, whose variables are in other terms

    cdef Py_ssize_t likely_middle(self) noexcept
    cdef Trial step(self, Trial outcome)
    cdef Trial next_test(self)
    cdef Py_ssize_t neighbours_first(self) except -1


cdef Trial flipped(Trial base, Vector flips)
cdef bint comparable(Trial trial, Polynomial model) noexcept
