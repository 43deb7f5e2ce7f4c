cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.vector cimport Vector


@cython.final
cdef class Front:
    cdef list members
    cdef Vector points  # the members' objectives, row by row, when there are several
    cdef Py_ssize_t n_objectives, limit
    cdef bint thinned

    cdef bint offer(self, Trial trial) except -1
    cdef bint reaches(self, const double* point) noexcept
    cdef Front copy(self)
    cdef Py_ssize_t place(self, double first_objective) noexcept
    cdef int insert(self, Trial trial) except -1
    cdef int thin(self) except -1
