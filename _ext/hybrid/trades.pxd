cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.exchanges cimport Exchanges
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.part cimport Job, Part
from bism._ext.hybrid.worths cimport Worths


@cython.final
cdef class Trades(Part):
    cdef Goal goal
    cdef Trial current
    cdef tuple holders  # the positions of its 0s and of its 1s, or None until they are needed
    cdef Worths worths
    cdef Vector offers, takes  # [bit][value]: how often it was offered in return, and helped
    cdef Py_ssize_t n_surveys, n_coupled, n_trades
    cdef Vector gains  # by the value of the bits that the trade gave up
    cdef Exchanges exchanges
    cdef double flatness  # the recent share of strings that were just as infeasible as the best

    cdef bint is_stranded(self) noexcept
    cdef bint is_ruled(self) noexcept
    cdef Job start_exchange(self)
    cdef Job start_trade(self)
    cdef int follow(self, Trial record) except -1
    cdef int move_to(self, Trial trial) except -1
    cdef double coupling(self) noexcept
    cdef bint tolerates(self, Trial trial, double temperature, Worths worths) noexcept
