"""Moves along a limit that the function hides, such as a penalty for a full knapsack.

There no single flip helps, but giving up one bit makes room for many others. A trade flips a few
bits of one value, and then keeps each flip of the other value that helps.
"""

cimport cython
from libc.math cimport log, sqrt

from bism._ext.core.bits cimport flip_bit, get_bit
from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport int_vector, real_vector
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.hunt cimport flipped
from bism._ext.hybrid.kalman cimport direction
from bism._ext.hybrid.part cimport LEADING, Job

cdef enum:
    MOST_REFUSALS = 2
    DRAWN_TO_GIVE = 4  # bits, of which the most promising is flipped
    DRAWN_TO_OFFER = 16
    FIRST_SURVEYS = 24
    TRADES_PER_SURVEY = 12
    TRADES_PER_GOAL = 16

cdef double COUPLED = 0.25  # next to a limit it is 0.3 to 1, and in a sparse function about 0.02
cdef double SURVEY_CLAIM = 0.5
cdef double COUPLED_CLAIM = 30 * LEADING  # next to a limit the models see only the cliff
cdef double PATIENCE_PASSES = 4, PATIENCE_EARNED = 0.25  # at first, and for each string that paid
cdef double ONE_MORE_GIVEN = 0.15
cdef double EXPLORATION = 0.7  # the weight of a bit's doubt against its worth...
cdef double CAUTION = 1.2  # ...and of the log of how often it helped when offered
cdef double TEMPERATURE = 0.4  # in median changes, once n_bits strings have brought no record


@cython.final
cdef class Trade(Job):
    cdef Goal goal
    cdef Trial base, best
    cdef int value  # of the bits given up
    cdef Vector others  # the base's bits of the other value
    cdef Vector flips, used  # those kept, and those refused too
    cdef Py_ssize_t n_given
    cdef bint survey  # its first two bits are drawn blindly, to measure the coupling
    cdef bint closed

    cdef Trial step(self, Trial outcome):
        cdef Trades trades = <Trades>self.part
        if outcome is None:
            return flipped(self.base, self.flips)
        if self.closed:
            trades.follow(outcome)
            return None
        if self.best is None:
            self.best = outcome
        elif not self.judge_offer(trades, outcome):
            return self.close(trades)
        cdef Py_ssize_t bit = self.pick(trades, self.others, True)
        if bit < 0:
            return self.close(trades)
        self.used.push(bit)
        cdef Trial trial = self.best.blank()
        flip_bit(trial.bits, bit)
        return trial

    cdef bint judge_offer(self, Trades trades, Trial outcome) except -1:
        """Keeps the last flip if it helped. Returns whether to offer another."""
        cdef Py_ssize_t bit = self.used.ints[self.used.size - 1]
        cdef bint survey = self.survey, taken = self.goal.compare(outcome, self.best) > 0
        trades.offers.reals[2 * bit + 1 - self.value] += 1
        trades.takes.reals[2 * bit + 1 - self.value] += taken
        trades.n_surveys += survey
        trades.n_coupled += survey and taken
        self.survey = False
        if taken:
            self.best = outcome
            self.flips.push(bit)
        return taken or not (survey or self.used.size - self.flips.size == MOST_REFUSALS)

    cdef Py_ssize_t pick(self, Trades trades, Vector holders, bint in_return) noexcept:
        """The most promising of a few of these bits, by Thompson sampling, or -1."""
        cdef Random random = trades.commons.random
        cdef Py_ssize_t _draw, bit, place, chosen = -1
        cdef int draws = 1 if self.survey else DRAWN_TO_OFFER if in_return else DRAWN_TO_GIVE
        cdef double promise, doubt, most = 0
        for _draw in range(draws if holders.size else 0):
            bit = holders.ints[random.below(holders.size)]
            doubt, place = sqrt(trades.worths.filter.doubt(0, bit)), 2 * bit + 1 - self.value
            promise = direction(self.base, bit) * trades.worths.mean(bit, self.goal)
            promise += EXPLORATION * doubt * (random.uniform() - random.uniform())
            if in_return:
                promise += CAUTION * log(
                    (trades.takes.reals[place] + 1) / (trades.offers.reals[place] + 1)
                )
            if (chosen < 0 or promise > most) and not self.used.holds(bit):
                chosen, most = bit, promise
        return chosen

    cdef Trial close(self, Trades trades):
        """If another trade has done better meanwhile, a gain is tried again on top of that one."""
        cdef Trial current = trades.current
        cdef bint gained = self.goal.compare(self.best, self.base) > 0
        cdef Py_ssize_t i, bit
        self.closed = True
        trades.gains.reals[self.value] += gained
        if self.flips.size > self.n_given:
            trades.worths.learn(self.base, self.best, self.flips)
        if trades.goal.compare(self.best, current) >= 0 or (
            self.base is current and trades.tolerates(self.best)
        ):
            trades.move_to(self.best)
            return None
        if not gained or self.goal is not trades.goal:
            return None
        for i in range(self.flips.size):
            bit = self.flips.ints[i]
            if get_bit(current.bits, bit) != get_bit(self.base.bits, bit):
                return None
        return flipped(current, self.flips)


@cython.final
cdef class Trades(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.goal, self.worths = commons.first_objective, Worths(commons.n_bits)
        self.offers, self.takes = real_vector(2 * commons.n_bits), real_vector(2 * commons.n_bits)
        self.gains = real_vector(2)

    cdef double claim(self) noexcept:
        """Trades go first while they pay, unless the function still looks linear."""
        cdef Findings findings = self.commons.findings
        if self.commons.noisy or not findings.opened or findings.trusted:
            return 0
        if findings.model_leads and (findings.model is None or findings.model.order < 2):
            return 0
        cdef double fit = min(1, self.coupling() / COUPLED)
        cdef double horizon = (
            PATIENCE_PASSES * fit * self.commons.scale + PATIENCE_EARNED * (self.spent - self.idle)
        )
        return fit * (SURVEY_CLAIM + COUPLED_CLAIM * fit * fit * self.freshness(horizon))

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        return self.follow(trial) if record and finder is not self else 0

    cdef int follow(self, Trial record) except -1:
        if self.current is None or self.goal.compare(record, self.current) > 0:
            self.move_to(record)
        return 0

    cdef int move_to(self, Trial trial) except -1:
        self.current, self.holders = trial, None
        return 0

    cdef Job start(self):
        cdef Commons commons = self.commons
        cdef Py_ssize_t bit
        if self.current is None:
            return None
        if commons.n_objectives > 1 and self.n_trades % TRADES_PER_GOAL == 0:
            self.goal = commons.draw_goal()
            self.move_to(self.goal.best_of(commons.front.members))
        self.n_trades += 1
        if self.holders is None:
            self.holders = int_vector(), int_vector()
            for bit in range(commons.n_bits):
                (<Vector>self.holders[get_bit(self.current.bits, bit)]).push(bit)
        cdef Trade trade = Trade.__new__(Trade)
        trade.survey = self.n_surveys < FIRST_SURVEYS or self.n_trades % TRADES_PER_SURVEY == 0
        cdef double* gains = self.gains.reals
        cdef double share = (gains[1] + 1) / (gains[0] + gains[1] + 2)
        trade.value = commons.random.uniform() < (0.5 if trade.survey else 0.1 + 0.8 * share)
        trade.goal, trade.base = self.goal, self.current
        trade.others, trade.used = self.holders[1 - trade.value], int_vector()
        bit = trade.pick(self, self.holders[trade.value], False)
        while bit >= 0:
            trade.used.push(bit)
            if trade.survey or commons.random.uniform() >= ONE_MORE_GIVEN:
                break
            bit = trade.pick(self, self.holders[trade.value], False)
        trade.flips, trade.n_given = trade.used.copy(), trade.used.size
        return trade if trade.n_given else None

    cdef double coupling(self) noexcept:
        """How often a random flip helps once a random bit of the other value is given up."""
        return (self.n_coupled + 0.4) / (self.n_surveys + 1)

    cdef bint tolerates(self, Trial trial) noexcept:
        """Whether to go on from a worse string, as annealing does."""
        cdef double loss = 0, heat = min(1, self.idle / <double>self.commons.n_bits)
        cdef Py_ssize_t k
        if trial.violation != self.current.violation or not trial.n_objectives:
            return False
        for k in range(self.current.n_objectives):
            loss += self.goal.weight(k) * (self.current.objectives()[k] - trial.objectives()[k])
        heat *= TEMPERATURE * self.worths.unit(self.goal)
        return loss < -heat * log(1 - self.commons.random.uniform())
