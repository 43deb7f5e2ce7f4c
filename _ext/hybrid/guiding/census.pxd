cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons


@cython.final
cdef class Census:
    cdef Commons commons
    cdef Trial best  # at the last clear gain
    cdef readonly Py_ssize_t n_drawn
    cdef Py_ssize_t n_before, n_since, n_ties, n_far_ties  # of the search's other strings
    cdef bint its_turn  # it takes every other evaluation, so that a slow search goes on
    cdef Vector differing

    cdef bint is_due(self) noexcept
    cdef Trial draw(self)
    cdef int observe(self, Trial trial, bint searched) except -1
