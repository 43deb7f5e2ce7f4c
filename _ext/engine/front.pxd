cimport cython

from bism._ext.core.bits cimport word
from bism._ext.engine.trial cimport Trial
from bism._ext.core.vector cimport Vector


@cython.final
cdef class Front:
    cdef list members
    cdef bint lent  # a snapshot shares `members`, so they are copied before they change
    # With several objectives, each feasible member's first objective and sketch.
    cdef Vector firsts, sketches
    cdef double origins[8]
    cdef double scales[8]
    cdef Py_ssize_t n_objectives, limit, until_rescaling
    cdef bint thinned
    cdef Front ceilings  # between them, they cover every point that thinning dropped

    cdef bint offer(self, Trial trial) except -1
    cdef bint reaches(self, const double* point) noexcept
    cdef Front copy(self)
    cdef Py_ssize_t place(self, double first_objective) noexcept
    cdef word sketch(self, const double* point, double leeway) noexcept
    cdef bint drop_covered(self, const double* point) except -1
    cdef int insert(self, Trial trial) except -1
    cdef int rescale(self) except -1
    cdef int thin(self) except -1
    cdef int own_members(self) except -1


cdef object points_of(list trials, Py_ssize_t width)
