"""Moves along a limit, where no single change helps.

A limit that the function hides, such as a penalty for a full knapsack, takes trades: flip a few
bits of one value, and then keep each flip of the other value that helps. Under known rules, and
among many values, a move is one exchange. Both go on from worse strings, as annealing does.
"""

cimport cython
from libc.math cimport sqrt

from bism._ext.core.arithmetic cimport log
from bism._ext.core.bits cimport flip_bit, get_bit
from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport int_vector, real_vector
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.exchanges cimport Kind
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.hunt cimport flipped
from bism._ext.hybrid.kalman cimport direction, signed_flips
from bism._ext.hybrid.part cimport LEADING, Job
from bism._ext.hybrid.scatter cimport scatter

cdef enum:
    MOST_REFUSALS = 2
    DRAWN_TO_GIVE = 4  # bits, of which the most promising is flipped
    DRAWN_TO_OFFER = 16
    FIRST_SURVEYS = 24
    TRADES_PER_SURVEY = 12
    TRADES_PER_GOAL = 16
    MOST_DEAD_ENDS = 8  # exchanges in a row that lead nowhere, before another part gets the turn
    FLAT_MEMORY = 8  # strings

cdef enum Stage:
    GIVING, OFFERING, REPEATING  # the last tries its gain again, on a string that has moved on

cdef double COUPLED = 0.25  # next to a limit it is 0.3 to 1, and in a sparse function about 0.02
cdef double SURVEY_CLAIM = 0.5
cdef double COUPLED_CLAIM = 30 * LEADING  # next to a limit the models see only the cliff
cdef double PATIENCE_PASSES = 4, PATIENCE_EARNED = 0.25  # at first, and for each string that paid
cdef double ONE_MORE_GIVEN = 0.15
cdef double EXPLORATION = 0.7  # the weight of a bit's doubt against its worth...
cdef double CAUTION = 1.2  # ...and of the log of how often it helped when offered
# In median changes, once a pass's worth of strings has brought no record. An exchange is blinder
# than a trade, so its median change is larger.
cdef double TEMPERATURE = 0.4, EXCHANGE_TEMPERATURE = 0.15
cdef double RULED_CLAIM = 3 * LEADING  # under rules, most of the other parts' strings are rejected
cdef double RULED_PATIENCE = 8  # passes
cdef double RULED_START = 0.2  # passes, in which the walk finds a fair string to start from
cdef double LEAST_GIVING = 0.1  # the share of trades for the value whose giving up gains less
cdef double FIRST_COUPLING = 0.4  # assumed before any survey


@cython.final
cdef class Trade(Job):
    cdef Goal goal
    cdef Trial base, best
    cdef int value  # of the bits given up
    cdef Vector others  # the base's bits of the other value
    cdef Vector flips, used  # those kept, and those refused too
    cdef Py_ssize_t n_given
    cdef bint survey  # its first two bits are drawn blindly, to measure the coupling
    cdef Stage stage

    cdef Trial step(self, Trial outcome):
        cdef Trades trades = <Trades>self.part
        if outcome is None:
            return flipped(self.base, self.flips)
        if self.stage == REPEATING:
            trades.follow(outcome)
            return None
        if self.stage == GIVING:
            self.best, self.stage = outcome, OFFERING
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
        self.stage = REPEATING
        trades.gains.reals[self.value] += gained
        if self.flips.size > self.n_given:
            trades.worths.learn(self.base, self.best, signed_flips(self.base, self.flips))
        if trades.goal.compare(self.best, current) >= 0 or (
            self.base is current and trades.tolerates(self.best, TEMPERATURE, trades.worths)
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
cdef class Exchange(Job):
    cdef Trial base, trial
    cdef Kind kind

    cdef Trial step(self, Trial outcome):
        cdef Trades trades = <Trades>self.part
        if outcome is None:
            return self.trial
        trades.exchanges.learn(
            self.base, outcome, self.kind, trades.goal.compare(outcome, self.base) > 0
        )
        if trades.goal.compare(outcome, trades.current) >= 0 or (
            self.base is trades.current
            and trades.tolerates(outcome, EXCHANGE_TEMPERATURE, trades.exchanges.worths)
        ):
            trades.move_to(outcome)
        return None


@cython.final
cdef class Seek(Job):
    """A far point, for when none is feasible and the violation gives no direction."""

    cdef Trial step(self, Trial outcome):
        cdef Commons commons = self.part.commons
        if outcome is not None:
            return None
        cdef Trial trial = commons.random_trial()
        if not commons.rules.bind() or commons.random.below(2):
            scatter(commons.variables, trial.bits, commons.random)
            commons.rules.mend(trial.bits, NULL, commons.random)
        return trial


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
        cdef double scale = self.commons.scale, earned = PATIENCE_EARNED * (self.spent - self.idle)
        if self.is_stranded():
            return LEADING * self.flatness * self.flatness + SURVEY_CLAIM * self.is_ruled()
        if self.commons.noisy or findings.trusted:
            return 0
        if self.is_ruled() and findings.proposed > RULED_START * scale:
            return SURVEY_CLAIM + RULED_CLAIM * self.freshness(RULED_PATIENCE * scale + earned)
        if not findings.opened:
            return 0
        if not self.commons.variables.binary:
            return 0 if findings.model_leads else LEADING * self.freshness(scale + earned)
        if findings.model_leads and (findings.model is None or findings.model.order < 2):
            return 0
        cdef double fit = min(1, self.coupling() / COUPLED)
        cdef double horizon = PATIENCE_PASSES * fit * scale + earned
        return fit * (SURVEY_CLAIM + COUPLED_CLAIM * fit * fit * self.freshness(horizon))

    cdef bint is_stranded(self) noexcept:
        return self.current is not None and self.current.violation > 0

    cdef bint is_ruled(self) noexcept:
        return self.commons.rules.bind() or self.commons.rules.survey is not None

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        if self.is_stranded():
            flat = trial.violation == self.current.violation
            self.flatness += (flat - self.flatness) / FLAT_MEMORY
        if record and (finder is not self or self.is_stranded()):
            self.follow(trial)
        return 0

    cdef int follow(self, Trial record) except -1:
        if self.current is None or self.goal.compare(record, self.current) > 0:
            self.move_to(record)
        return 0

    cdef int move_to(self, Trial trial) except -1:
        self.current, self.holders = trial, None
        return 0

    cdef Job start(self):
        cdef Commons commons = self.commons
        if self.current is None:
            return None
        if self.is_stranded():
            return Seek()
        if commons.n_objectives > 1 and self.n_trades % TRADES_PER_GOAL == 0:
            self.goal = commons.draw_goal()
            self.move_to(self.goal.best_of(commons.front.members))
        self.n_trades += 1
        if self.is_ruled() or not commons.variables.binary:
            return self.start_exchange()
        return self.start_trade()

    cdef Job start_exchange(self):
        cdef Exchange job = Exchange.__new__(Exchange)
        cdef Py_ssize_t _attempt
        if self.exchanges is None:
            self.exchanges = Exchanges(self.commons)
        for _attempt in range(MOST_DEAD_ENDS):
            job.base, job.kind = self.current, self.exchanges.draw_kind()
            job.trial = self.exchanges.propose(job.base, job.kind, self.goal)
            if job.trial is not None:
                return job
        return None

    cdef Job start_trade(self):
        cdef Commons commons = self.commons
        cdef Py_ssize_t bit
        if self.holders is None:
            self.holders = int_vector(), int_vector()
            for bit in range(commons.n_bits):
                (<Vector>self.holders[get_bit(self.current.bits, bit)]).push(bit)
        cdef Trade trade = Trade.__new__(Trade)
        trade.survey = self.n_surveys < FIRST_SURVEYS or self.n_trades % TRADES_PER_SURVEY == 0
        cdef double* gains = self.gains.reals
        cdef double share = (gains[1] + 1) / (gains[0] + gains[1] + 2)
        share = 0.5 if trade.survey else LEAST_GIVING + (1 - 2 * LEAST_GIVING) * share
        trade.value = commons.random.uniform() < share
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
        return (self.n_coupled + FIRST_COUPLING) / (self.n_surveys + 1)

    cdef bint tolerates(self, Trial trial, double temperature, Worths worths) noexcept:
        """Whether to go on from a worse string, as annealing does."""
        cdef double loss = 0, heat = min(1, self.idle / <double>self.commons.n_changes)
        cdef Py_ssize_t k
        if trial.violation != self.current.violation or not trial.n_objectives:
            return False
        for k in range(self.current.n_objectives):
            loss += self.goal.weight(k) * (self.current.objectives()[k] - trial.objectives()[k])
        heat *= temperature * worths.unit(self.goal)
        return loss < -heat * log(1 - self.commons.random.uniform())
