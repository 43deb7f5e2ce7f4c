cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.polynomial cimport Polynomial


@cython.final
cdef class Hunt:
    cdef Polynomial model
    cdef Vector found  # bits of the term so far
    cdef Vector pool  # with `found`, the first `high` of these miss and the first `low` do not
    cdef Py_ssize_t low, high, middle, version
    cdef Trial witness  # the outcome of `found` with the first `high`
    cdef bint caught, too_deep

    cdef Trial step(self, Trial outcome)
    cdef Trial next_test(self)
    cdef Py_ssize_t neighbours_first(self) except -1


cdef Hunt new_hunt(Polynomial model, Vector flips, Trial witness)
cdef Trial flipped(Trial base, Vector flips)
cdef bint comparable(Trial trial, Polynomial model) noexcept
