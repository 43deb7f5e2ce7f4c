"""What the trades know of a string of bits: whether there is a hidden limit, and what to flip.

A survey flips a random bit, and then a random bit of the other value.
"""

cimport cython
from libc.math cimport fabs, isfinite, sqrt

from bism._ext.core.arithmetic cimport log
from bism._ext.core.bits cimport get_bit
from bism._ext.core.vector cimport int_vector, real_vector
from bism._ext.hybrid.trading.kalman cimport direction

cdef enum:
    FIRST_SURVEYS = 24
    STEEP_SURVEYS = 96  # at a cliff even a coupling of 0.1 pays, and fewer can miss that
    STEP_MEMORY = 48  # surveys
    DRAWN_TO_FLIP = 16

cdef double EXPLORATION = 0.7  # the weight of a bit's doubt against its worth...
cdef double CAUTION = 0.7  # ...and of the log of how often it helped when offered
cdef double LEAST_GIVING = 0.1  # the share of trades for the value whose giving up gains less
cdef double FIRST_COUPLING = 0.4  # assumed before any survey
cdef double RIPPLE = 0.05  # of the gentle step; a smaller gain is roughness, and no sign of a limit
cdef double HOPELESS = 4  # times the loss that would be borne: a flip that last lost more waits...
cdef double RETRIED = 0.3  # ...but for this share, since other flips change what it loses


@cython.final
cdef class Market:
    def __init__(self, Py_ssize_t n_bits, Random random):
        self.random, self.worths = random, Worths(n_bits)
        self.offers, self.takes = real_vector(2 * n_bits), real_vector(2 * n_bits)
        self.last_gains = real_vector(2 * n_bits)
        self.gains, self.steps, self.n_steps = real_vector(2), real_vector(2), int_vector(2)

    cdef Vector holders(self, Trial base, int value):
        cdef Py_ssize_t bit
        if base is not self.listed:
            self.listed, self.positions = base, (int_vector(), int_vector())
            for bit in range(base.n_bits):
                (<Vector>self.positions[get_bit(base.bits, bit)]).push(bit)
        return self.positions[value]

    cdef int value_to_give(self, bint blind) noexcept:
        cdef double* gains = self.gains.reals
        cdef double share = 0.5 if blind else (gains[1] + 1) / (gains[0] + gains[1] + 2)
        return self.random.uniform() < LEAST_GIVING + (1 - 2 * LEAST_GIVING) * share

    cdef Py_ssize_t pick(self, Trial base, Vector holders, Vector used, Goal goal, int draws,
                         bint in_return) noexcept:
        """The most promising of a few of these bits, by Thompson sampling, or -1."""
        cdef Py_ssize_t _draw, bit, place, chosen = -1
        cdef double promise, doubt, most = 0
        for _draw in range(draws if holders.size else 0):
            bit = holders.ints[self.random.below(holders.size)]
            doubt, place = sqrt(self.worths.filter.doubt(0, bit)), 2 * bit + get_bit(base.bits, bit)
            promise = direction(base, bit) * self.worths.mean(bit, goal)
            promise += EXPLORATION * doubt * (self.random.uniform() - self.random.uniform())
            if in_return:
                promise += CAUTION * log(
                    (self.takes.reals[place] + 1) / (self.offers.reals[place] + 1)
                )
            if (chosen < 0 or promise > most) and not used.holds(bit):
                chosen, most = bit, promise
        return chosen

    cdef Py_ssize_t pick_flip(self, Trial base, double heat, double* least) except -1:
        """A 0 or a 1 alike, and in `least` the gain, below 0, from which annealing keeps it."""
        cdef Py_ssize_t _draw, value, bit = 0
        cdef Vector holders
        for _draw in range(DRAWN_TO_FLIP):
            value = self.random.below(2)
            holders = self.holders(base, value)
            if holders.size:
                bit = holders.ints[self.random.below(holders.size)]
                least[0] = heat * self.gentle_step() * log(1 - self.random.uniform())
                if self.last_gains.reals[2 * bit + value] >= HOPELESS * least[0]:
                    break
                if self.random.uniform() < RETRIED:
                    break
        return bit

    cdef void note_offer(self, Trial base, Py_ssize_t bit, bint taken) noexcept:
        self.offers.reals[2 * bit + get_bit(base.bits, bit)] += 1
        self.takes.reals[2 * bit + get_bit(base.bits, bit)] += taken

    cdef void note_step(self, int value, double gain) noexcept:
        """Takes the gain of a survey's first flip."""
        cdef double* step = self.steps.reals + value
        if isfinite(gain):
            self.n_steps.ints[value] = min(STEP_MEMORY, self.n_steps.ints[value] + 1)
            step[0] += (fabs(gain) - step[0]) / self.n_steps.ints[value]

    cdef void note_survey(self, double gain) noexcept:
        """Takes the gain of its second."""
        self.n_surveys += 1
        self.n_coupled += gain > RIPPLE * self.gentle_step()

    cdef bint wants_survey(self, double steep) noexcept:
        return self.n_surveys < (STEEP_SURVEYS if self.steepness() > steep else FIRST_SURVEYS)

    cdef double gentle_step(self) noexcept:
        return min(self.steps.reals[0], self.steps.reals[1])

    cdef double steepness(self) noexcept:
        """How many times more a flip costs one way than the other, as it does at a penalty."""
        if self.n_surveys < FIRST_SURVEYS or not self.gentle_step():
            return 1
        return max(self.steps.reals[0], self.steps.reals[1]) / self.gentle_step()

    cdef double coupling(self) noexcept:
        """How often a survey's second flip helps."""
        return (self.n_coupled + FIRST_COUPLING) / (self.n_surveys + 1)
