cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.part cimport Job, Part
from bism._ext.hybrid.trading.exchanges cimport Exchanges
from bism._ext.hybrid.trading.market cimport Market
from bism._ext.hybrid.trading.worths cimport Worths


@cython.final
cdef class Trades(Part):
    cdef Goal goal
    cdef Trial current
    cdef Py_ssize_t n_trades
    cdef Market market
    cdef Exchanges exchanges  # None until the first
    cdef double flatness  # the recent share of strings that were just as infeasible as the best

    cdef double hidden_claim(self, double earned) noexcept
    cdef double cliff(self) noexcept
    cdef bint is_stranded(self) noexcept
    cdef bint is_ruled(self) noexcept
    cdef int follow(self, Trial record) except -1
    cdef Job start_exchange(self)
    cdef Job start_flip(self)
    cdef Job start_trade(self, bint survey)
    cdef bint tolerates(self, Trial trial, double temperature, Worths worths) noexcept
