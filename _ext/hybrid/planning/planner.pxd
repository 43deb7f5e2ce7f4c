cimport cython

from bism._ext.engine.front cimport Front
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.constraints.rows cimport Rows
from bism._ext.hybrid.planning.core_search cimport CoreSearch
from bism._ext.hybrid.planning.plane cimport Plane


@cython.final
cdef class Planner:
    cdef Commons commons
    cdef Plane plane
    cdef Rows rows  # the rules', condensed
    cdef Py_ssize_t rows_version
    cdef CoreSearch search  # the one under way
    cdef Front front  # real points, and the predicted ones that beat them
    cdef Py_ssize_t version, n_searches, beam
    cdef bint whole, finished, proved
    cdef double work, allowance, work_at_gain

    cdef int see(self, Trial trial) except -1
    cdef bint think(self, list predictions) except -1
    cdef bint has_plane(self) noexcept
    cdef bint has_polynomial(self) noexcept
    cdef Py_ssize_t knowledge(self) noexcept
    cdef int begin(self) except -1
    cdef int end(self, list predictions) except -1
