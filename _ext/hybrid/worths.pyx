"""What each bit adds to a whole trade, by regression.

Whole trades start and end next to a limit, so this is a bit's value net of the room that it takes.
"""

cimport cython
from libc.math cimport fabs, isfinite

from bism._ext.core.vector cimport real_vector
from bism._ext.hybrid.slopes cimport direction

cdef double FIRST_DOUBT = 1, LEAST_DOUBT = 0.05  # variances, where a trade's own noise has 1
cdef double LARGEST_CHANGE = 3  # in units, since a trade may end far past the limit
cdef double UNIT_STEP = 1.05


@cython.final
cdef class Worths:
    def __init__(self, Py_ssize_t n_bits):
        self.units, self.means, self.doubts = real_vector(), real_vector(), real_vector()
        while self.doubts.size < n_bits:
            self.doubts.push_real(FIRST_DOUBT)

    cdef int learn(self, Trial base, Trial outcome, Vector flips) except -1:
        """A diagonal Kalman filter."""
        cdef Py_ssize_t i, k, bit, width = base.n_objectives
        cdef double change, unit, surprise, total = 1
        cdef double* doubts = self.doubts.reals
        if not width or outcome.n_objectives != width or outcome.violation != base.violation:
            return 0
        self.units.resize(width)
        self.means.resize(width * self.doubts.size)
        for i in range(flips.size):
            total += doubts[flips.ints[i]]
        for k in range(width):
            change, unit = outcome.objectives()[k] - base.objectives()[k], self.units.reals[k]
            if not isfinite(2 * change) or not (change or unit):
                continue
            if change:
                unit = unit * UNIT_STEP if fabs(change) > unit else unit / UNIT_STEP
                unit = self.units.reals[k] = unit or fabs(change)
            surprise = max(-LARGEST_CHANGE, min(LARGEST_CHANGE, change / unit))
            for i in range(flips.size):
                bit = flips.ints[i]
                surprise -= direction(base, bit) * self.means.reals[bit * width + k]
            for i in range(flips.size):
                bit = flips.ints[i]
                self.means.reals[bit * width + k] += (
                    direction(base, bit) * surprise * doubts[bit] / total
                )
        for i in range(flips.size):
            bit = flips.ints[i]
            doubts[bit] = LEAST_DOUBT + (1 - doubts[bit] / total) * doubts[bit]
        return 0

    cdef double unit(self, Goal goal) noexcept:
        cdef double total = 0
        cdef Py_ssize_t k
        for k in range(self.units.size):
            total += goal.weight(k) * self.units.reals[k]
        return total

    cdef double mean(self, Py_ssize_t bit, Goal goal) noexcept:
        """In the goal's unit."""
        cdef double total = 0
        cdef Py_ssize_t k, width = self.units.size
        for k in range(width):
            total += goal.weight(k) * self.units.reals[k] * self.means.reals[bit * width + k]
        return total / (self.unit(goal) or 1)
