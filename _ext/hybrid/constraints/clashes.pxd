cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.constraints.forms cimport Forms


@cython.final
cdef class Clashes:
    cdef Forms forms
    cdef Vector wanted  # constraints
    cdef Vector items  # the variables that they read
    cdef Py_ssize_t value, last_value, background
    cdef Py_ssize_t first, second  # the items of the probe that is out, each -1 if left out
    cdef Trial base
    cdef list singles  # by item: its probe
    cdef list pairs  # by place in `wanted`: the items of each clash at this value, in twos

    cdef double n_probes(self) noexcept
    cdef Trial next_probe(self)
    cdef bint has_value(self, Py_ssize_t item) noexcept
    cdef int take(self, Trial probe) except -1
    cdef int conclude(self, Py_ssize_t place) except -1
    cdef bint each_needs_one(self, Py_ssize_t constraint, list cliques) except -1
