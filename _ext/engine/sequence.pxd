cimport cython

from bism._ext.engine.cache cimport Cache
from bism._ext.engine.explorer cimport Explorer
from bism._ext.engine.outputs cimport Outputs
from bism._ext.engine.queue cimport Queue
from bism._ext.engine.screen cimport Screen
from bism._ext.engine.search cimport Search
from bism._ext.engine.standings cimport Standings
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Sequence:
    cdef readonly Search search
    cdef readonly Outputs outputs
    cdef public Screen screen
    cdef Standings standings
    cdef Explorer explorer
    cdef Cache cache

    cdef list arriving  # proposed, and not yet past the constraints
    cdef Queue queue  # trials on their way back to the search, in the order proposed
    cdef Queue ready  # those of them that nobody is evaluating
    cdef Queue unjudged  # those of them that the standings have not seen
    cdef dict pending  # by fingerprint, the trials that the cache will hold

    cdef Py_ssize_t serial, n_initial, n_awaited, rejected
    cdef Py_ssize_t repeats  # how far the search's repeats have run ahead of its new strings
    cdef Py_ssize_t barren  # rejections since the last feasible or less violating string
    cdef bint dry  # no new feasible string can be found

    cdef bint advance(self) except -1
    cdef list next_proposals(self)
    cdef int admit(self) except -1
    cdef int reject(self, Trial trial) except -1
    cdef int finish(self, Trial trial) except -1
    cdef int judge_next(self) except -1
    cdef int retire(self, Trial trial) except -1
    cdef int remember(self, Trial trial) except -1
    cdef int hand_back(self, Trial trial) except -1
    cdef int immigrate(self, Trial trial) except -1
    cdef Trial improvise(self)
