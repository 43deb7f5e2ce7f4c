cimport cython

from bism._ext.engine.cache cimport Cache
from bism._ext.engine.explorer cimport Explorer
from bism._ext.engine.noise_check cimport NoiseCheck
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
    cdef readonly Standings standings
    cdef Screen screen
    cdef Explorer explorer
    cdef Cache cache
    cdef NoiseCheck noise_check  # None if the user said whether values vary, or once they do

    cdef list arriving  # proposed, and not yet past the constraints
    cdef Queue queue  # trials on their way back to the search, in the order proposed
    cdef Queue ready  # trials that need a value, and that nobody has taken
    cdef Queue unjudged  # those in `queue` that the standings have not seen
    cdef dict outside  # as keys, the trials that need a value but are not in `queue`
    cdef dict pending  # by fingerprint, the trials that the cache will hold

    cdef readonly Py_ssize_t moment  # steps taken
    cdef Py_ssize_t serial, n_initial, n_awaited, n_given, rejected
    cdef Py_ssize_t repeats  # how far the search's repeats have run ahead of its new strings
    cdef Py_ssize_t barren  # rejections since the last feasible or less violating string
    cdef bint dry  # no new feasible string can be found
    cdef bint hurried  # the search proposes past its window, until it has one new string
    cdef bint noisy
    cdef readonly bint noise_noticed

    cdef bint advance(self) except -1
    cdef list next_proposals(self)
    cdef int admit(self) except -1
    cdef int enqueue(self, Trial trial) except -1
    cdef int reject(self, Trial trial) except -1
    cdef list take(self, Py_ssize_t count)
    cdef Trial take_numbered(self, Py_ssize_t serial)
    cdef bint take_this(self, Trial trial) except -1
    cdef int put_back(self, Trial trial) except -1
    cdef list taken(self)
    cdef int finish(self, Trial trial) except -1
    cdef int judge(self, Trial trial) except -1
    cdef int judge_out_of_turn(self, Trial trial) except -1
    cdef Standings standings_now(self)
    cdef int retire(self, Trial trial) except -1
    cdef int remember(self, Trial trial) except -1
    cdef int hand_back(self, Trial trial) except -1
    cdef int notice_noise(self) except -1
    cdef int turn_noisy(self) except -1
    cdef int hurry(self) except -1
    cdef int add_outside(self, Trial trial) except -1
    cdef int drop_outside(self, Trial trial) except -1
    cdef bint improvise(self) except -1
    cdef bint adopt(self, Trial trial) except -1
    cdef int immigrate(self, Trial trial) except -1
