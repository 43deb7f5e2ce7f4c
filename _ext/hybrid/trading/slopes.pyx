"""A running estimate of what each bit adds to each objective and constraint.

It only steers moves: which bits are cheap to flip, and which flip makes room for another.
"""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy

from bism._ext.core.bits cimport flip_bit
from bism._ext.core.vector cimport real_vector
from bism._ext.hybrid.trading.kalman cimport direction, signed_flips

cdef enum:
    LARGEST_MOVE = 8  # to learn from, and to repair with
    ENOUGH_SCANNED = 512  # bits, in the search for a repair
    FULL_REPAIRS = 3  # of so many, one may use only a part of the bits, to test wrong estimates
    PART_SERVING = 4  # one bit in so many

cdef double FIRST_DOUBT = 1000, DRIFT = 1  # so a bit never flipped before takes the whole surprise


@cython.final
cdef class Slopes:
    def __init__(self, Py_ssize_t n_bits):
        self.n_bits, self.filter = n_bits, Kalman(n_bits, FIRST_DOUBT, DRIFT, 0)

    cdef int learn(self, Trial base, Trial trial, Vector flips) except -1:
        cdef Py_ssize_t k
        cdef Vector items = signed_flips(base, flips)
        self.filter.widen(max(base.n_outputs, trial.n_outputs))
        for k in range(min(base.n_outputs, trial.n_outputs) if flips.size <= LARGEST_MOVE else 0):
            self.filter.update(k, items, trial.outputs[k] - base.outputs[k])
        return 0

    cdef double change(self, Trial base, Py_ssize_t bit, Py_ssize_t output) noexcept:
        return direction(base, bit) * self.filter.mean(output, bit)

    cdef double gain(self, Trial base, Py_ssize_t bit, Goal goal) noexcept:
        cdef double total = 0
        cdef Py_ssize_t k
        for k in range(base.n_objectives if base.n_outputs <= self.filter.n_outputs else 0):
            total += goal.weight(k) * self.change(base, bit, base.n_cheap + k)
        return total

    cdef int repair(self, Trial base, Vector flips, Goal goal, Random random) except -1:
        """Adds flips until the move looks feasible, each the least loss per violation removed."""
        if base.n_outputs == base.n_objectives or base.n_outputs > self.filter.n_outputs:
            return 0
        cdef Vector outputs = real_vector(base.n_outputs)
        cdef Py_ssize_t i, k, bit, first, chosen, applied = 0
        cdef double violation, relief, price, lowest
        cdef bint all_serve = random.below(FULL_REPAIRS)
        memcpy(outputs.reals, base.outputs, 8 * base.n_outputs)
        while flips.size < LARGEST_MOVE:
            while applied < flips.size:
                bit = flips.ints[applied]
                for k in range(base.n_outputs):
                    outputs.reals[k] += self.change(base, bit, k)
                applied += 1
            violation = self.violation_after(base, outputs.reals, -1)
            chosen, lowest, first = -1, INFINITY, random.below(self.n_bits)
            for i in range(self.n_bits if violation > 0 else 0):
                if i >= ENOUGH_SCANNED and chosen >= 0:
                    break
                bit = first + i - (self.n_bits if first + i >= self.n_bits else 0)
                relief = violation - self.violation_after(base, outputs.reals, bit)
                if relief > 0 and not flips.holds(bit):
                    price = -self.gain(base, bit, goal) / relief
                    if price < lowest and (all_serve or not random.below(PART_SERVING)):
                        chosen, lowest = bit, price
            if chosen < 0:
                break
            flips.push(chosen)
        return 0

    cdef double violation_after(self, Trial base, const double* outputs, Py_ssize_t bit) noexcept:
        """Of these outputs once `bit` is flipped, or as they are for -1."""
        cdef double slack, total = 0
        cdef Py_ssize_t k
        for k in range(base.n_outputs):
            if not base.n_cheap <= k < base.n_cheap + base.n_objectives:
                slack = outputs[k]
                if bit >= 0:
                    slack += self.change(base, bit, k)
                total -= min(slack, 0)
        return total

    cdef Trial loosest(self, Trial base):
        """The string with every flip that seems to loosen the cheap constraints."""
        cdef Trial trial = base.blank()
        cdef Py_ssize_t k, bit
        cdef double total
        for bit in range(self.n_bits):
            total = 0
            for k in range(min(base.n_cheap, self.filter.n_outputs)):
                total += self.change(base, bit, k)
            if total > 0:
                flip_bit(trial.bits, bit)
        return trial
