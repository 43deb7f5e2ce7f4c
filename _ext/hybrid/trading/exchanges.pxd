cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.constraints.rows cimport Slots
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.trading.worths cimport Worths

cdef enum Kind:
    PROMISING, BLIND, SWAP, REVERSAL, SHIFT, N_KINDS


@cython.final
cdef class Exchanges:
    cdef Commons commons
    cdef Slots slots
    cdef Worths worths  # by slot
    cdef Vector appeal, moved, items
    cdef Vector tries, gains  # by kind, fading
    cdef Py_ssize_t last_appraised  # slot
    cdef Goal appraised_for

    cdef Kind draw_kind(self) noexcept
    cdef Trial propose(self, Trial base, Kind kind, Goal goal)
    cdef int appraise(self, Goal goal) except -1
    cdef double promise(self, const word* string, Py_ssize_t variable, word value) noexcept
    cdef int change_one(self, word* string, Py_ssize_t draws) except -1
    cdef int fill(self, word* string, const word* base) except -1
    cdef int reorder(self, word* string, Kind kind) except -1
    cdef int learn(self, Trial base, Trial outcome, Kind kind, bint gained) except -1
