"""What each item adds to a whole trade, by regression.

Whole trades start and end next to a limit, so this is an item's value net of the room it takes.
"""

cimport cython
from libc.math cimport fabs, isfinite

from bism._ext.core.vector cimport real_vector

cdef double FIRST_DOUBT = 1, DRIFT = 0.05  # variances, where a trade's own noise has 1
cdef double LARGEST_CHANGE = 3  # in units, since a trade may end far past the limit
cdef double UNIT_STEP = 1.05  # up or down at each trade, which settles at the median


@cython.final
cdef class Worths:
    def __init__(self, Py_ssize_t n_items):
        self.units, self.filter = real_vector(), Kalman(n_items, FIRST_DOUBT, DRIFT, 1)
        self.filter.widen(1)

    cdef int learn(self, Trial base, Trial outcome, Vector items) except -1:
        cdef Py_ssize_t k, width = base.n_objectives
        cdef double change, unit
        if not width or outcome.n_objectives != width or outcome.violation != base.violation:
            return 0
        self.units.resize(width)
        self.filter.widen(width)
        for k in range(width):
            change, unit = outcome.objectives()[k] - base.objectives()[k], self.units.reals[k]
            if not isfinite(2 * change):
                continue
            if change:
                unit = unit * UNIT_STEP if fabs(change) > unit else unit / UNIT_STEP
                unit = self.units.reals[k] = unit or fabs(change)
                change = max(-LARGEST_CHANGE, min(LARGEST_CHANGE, change / unit))
            self.filter.update(k, items, change)
        return 0

    cdef double unit(self, Goal goal) noexcept:
        cdef double total = 0
        cdef Py_ssize_t k
        for k in range(self.units.size):
            total += goal.weight(k) * self.units.reals[k]
        return total

    cdef double mean(self, Py_ssize_t item, Goal goal) noexcept:
        """In the goal's unit."""
        cdef double total = 0
        cdef Py_ssize_t k, width = self.units.size
        for k in range(width):
            total += goal.weight(k) * self.units.reals[k] * self.filter.mean(k, item)
        return total / (self.unit(goal) or 1)
