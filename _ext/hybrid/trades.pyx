"""Moves along a limit, where no single change helps. It goes on from worse strings, by annealing.

A limit hidden in the value takes a `Trade` if it binds many bits, as a full knapsack does, and a
`Flip` if each binds a few. Known rules and many-valued variables take an `Exchange`. While no
string is feasible, a `Seek` looks far away.
"""

cimport cython

from bism._ext.core.arithmetic cimport log
from bism._ext.core.bits cimport flip_bit, get_bit
from bism._ext.core.vector cimport Vector, int_vector
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.constraints.scatter cimport scatter
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.part cimport LEADING
from bism._ext.hybrid.polynomials.hunt cimport flipped
from bism._ext.hybrid.trading.exchanges cimport Kind
from bism._ext.hybrid.trading.kalman cimport signed_flips

cdef enum:
    MOST_REFUSALS = 2
    DRAWN_TO_GIVE = 4  # bits, of which the most promising is flipped
    DRAWN_TO_OFFER = 16
    SURVEYS_PER_THINNING = 32  # surveys grow rarer, but not before chance has evened out
    TRADES_PER_GOAL = 16
    MOST_DEAD_ENDS = 8  # exchanges in a row that lead nowhere, before another part gets the turn
    FLAT_MEMORY = 8  # strings

cdef enum Stage:
    GIVING, OFFERING, REPEATING  # the last tries its gain again, on a string that has moved on

cdef double COUPLED = 0.25  # next to a limit it is 0.3 to 1, and in a sparse function about 0.02
cdef double STEEP = 1.5, STEEPEST = 4.5  # without a penalty, flips cost about the same either way
cdef double TIGHT = 0.1  # the share of single changes that the rules forbid
cdef double SURVEY_CLAIM = 0.5
cdef double COUPLED_CLAIM = 30 * LEADING  # next to a limit the models see only the cliff
cdef double OWN_CLAIM = 3 * LEADING  # for a survey, or where the other parts' moves seldom fit
cdef double PATIENCE_EARNED = 0.25  # for each string that paid
# In passes' worth of strings. Under rules the walk first finds a fair string to start from.
cdef double PATIENCE = 4, RULED_PATIENCE = 8, RULED_START = 0.2, RULED_OPENING = 2, COOLING = 80
cdef double ONE_MORE_GIVEN = 0.15
# In median changes, once a pass's worth of strings has brought no record. An exchange is blinder
# than a trade, so its median change is larger.
cdef double TEMPERATURE = 0.5, EXCHANGE_TEMPERATURE = 0.15
cdef double HOTTEST = 0.4, COLDEST = 0.15  # for single flips, in gentle steps


@cython.final
cdef class Trade(Job):
    """Flips a few bits of one value, and then keeps each flip of the other value that helps."""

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
            if self.survey:
                trades.market.note_step(self.value, self.goal.gain(outcome, self.base))
        elif not self.judge_offer(trades.market, outcome):
            return self.close(trades)
        cdef Py_ssize_t bit = trades.market.pick(
            self.base, self.others, self.used, self.goal, 1 if self.survey else DRAWN_TO_OFFER, True
        )
        if bit < 0:
            return self.close(trades)
        self.used.push(bit)
        cdef Trial trial = self.best.blank()
        flip_bit(trial.bits, bit)
        return trial

    cdef bint judge_offer(self, Market market, Trial outcome) except -1:
        """Keeps the last flip if it helped. Returns whether to offer another."""
        cdef Py_ssize_t bit = self.used.ints[self.used.size - 1]
        cdef bint survey = self.survey, taken = self.goal.compare(outcome, self.best) > 0
        market.note_offer(self.base, bit, taken)
        if survey:
            market.note_survey(self.goal.gain(outcome, self.best))
        self.survey = False
        if taken:
            self.best = outcome
            self.flips.push(bit)
        return taken or not (survey or self.used.size - self.flips.size == MOST_REFUSALS)

    cdef Trial close(self, Trades trades):
        """If another trade has done better meanwhile, a gain is tried again on top of that one."""
        cdef Trial current = trades.current
        cdef bint gained = self.goal.compare(self.best, self.base) > 0
        cdef Py_ssize_t i, bit
        self.stage = REPEATING
        trades.market.gains.reals[self.value] += gained
        if self.flips.size > self.n_given:
            trades.market.worths.learn(self.base, self.best, signed_flips(self.base, self.flips))
        if trades.goal.compare(self.best, current) >= 0 or (
            self.base is current and trades.tolerates(self.best, TEMPERATURE, trades.market.worths)
        ):
            trades.current = self.best
            return None
        if not gained or self.goal is not trades.goal:
            return None
        for i in range(self.flips.size):
            bit = self.flips.ints[i]
            if get_bit(current.bits, bit) != get_bit(self.base.bits, bit):
                return None
        return flipped(current, self.flips)


@cython.final
cdef class Flip(Job):
    """One step of plain annealing, for where few offers would help."""

    cdef Trial base
    cdef Py_ssize_t bit
    cdef double least  # the gain, below 0, from which it is kept

    cdef Trial step(self, Trial outcome):
        cdef Trades trades = <Trades>self.part
        cdef Trial trial
        if outcome is None:
            trial = self.base.blank()
            flip_bit(trial.bits, self.bit)
            return trial
        cdef double gain = trades.goal.gain(outcome, self.base)
        cdef Py_ssize_t place = 2 * self.bit + get_bit(self.base.bits, self.bit)
        trades.market.last_gains.reals[place] = gain
        if gain >= self.least:
            trades.market.last_gains.reals[place ^ 1] = -gain
            if self.base is trades.current:
                trades.current = outcome
            elif get_bit(trades.current.bits, self.bit) == place & 1:
                self.base = trades.current  # which has moved on meanwhile
                return self.step(None)
        return None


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
            trades.current = outcome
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
        self.goal, self.market = commons.first_objective, Market(commons.n_bits, commons.random)

    cdef double claim(self) noexcept:
        cdef Findings findings = self.commons.findings
        cdef double scale = self.commons.scale, earned = PATIENCE_EARNED * (self.spent - self.idle)
        if self.is_stranded():
            return LEADING * self.flatness * self.flatness + (
                SURVEY_CLAIM if self.commons.rules.bind() else 0
            )
        if self.commons.noisy:
            return 0
        if self.is_ruled() and findings.proposed > RULED_START * scale:
            return SURVEY_CLAIM + OWN_CLAIM * self.freshness(RULED_PATIENCE * scale + earned)
        if not findings.opened or findings.trusted:
            return 0
        if self.commons.variables.binary:
            return self.hidden_claim(earned)
        if findings.model_leads and not findings.abandoned:
            return 0
        return OWN_CLAIM * self.freshness(scale + earned)

    cdef double hidden_claim(self, double earned) noexcept:
        """Trades go first while they pay, unless the function still looks linear."""
        cdef Findings findings = self.commons.findings
        if findings.model_leads and (findings.model is None or findings.model.order < 2):
            return 0
        if findings.pairs_explain:
            return 0
        if (findings.abandoned or findings.tangled) and self.market.wants_survey(STEEP):
            return OWN_CLAIM
        cdef double cliff = self.cliff()
        cdef double fit = min(1, self.market.coupling() * cliff / COUPLED)
        cdef double horizon = PATIENCE * fit * cliff * cliff * self.commons.scale + earned
        return fit * (SURVEY_CLAIM + COUPLED_CLAIM * fit * fit * self.freshness(horizon))

    cdef double cliff(self) noexcept:
        """1 if there is none, and more the steeper it is. A short survey is no evidence."""
        if self.market.wants_survey(STEEP) or self.commons.findings.pairs_explain:
            return 1
        return max(STEEP, min(self.market.steepness(), STEEPEST)) / STEEP

    cdef bint is_stranded(self) noexcept:
        return self.current is not None and self.current.violation > 0

    cdef bint is_ruled(self) noexcept:
        return self.commons.rules.tightness() > TIGHT

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        if self.is_stranded():
            flat = trial.violation == self.current.violation
            self.flatness += (flat - self.flatness) / FLAT_MEMORY
        elif self.is_ruled() and self.idle > RULED_OPENING * self.commons.scale:
            self.commons.findings.opened = True  # the exchanges have made the walk's climb for it
        if record and (finder is not self or self.is_stranded()):
            self.follow(trial)
        return 0

    cdef int follow(self, Trial record) except -1:
        if self.current is None or self.goal.compare(record, self.current) > 0:
            self.current = record
        return 0

    cdef Job start(self):
        cdef Commons commons = self.commons
        if self.current is None:
            return None
        if self.is_stranded():
            return Seek()
        if commons.n_objectives > 1 and self.n_trades % TRADES_PER_GOAL == 0:
            self.goal = commons.draw_goal()
            self.current = self.goal.best_of(commons.front.members)
        self.n_trades += 1
        if self.is_ruled() or not commons.variables.binary:
            return self.start_exchange()
        commons.findings.cliff = self.cliff() > 1 and (
            2 * self.market.coupling() * self.cliff() > COUPLED
        )
        cdef Py_ssize_t period = 1 + self.market.n_surveys // SURVEYS_PER_THINNING
        if self.market.wants_survey(STEEP) or self.n_trades % (period * period) == 0:
            return self.start_trade(True)
        if self.market.coupling() < COUPLED and self.market.steepness() > STEEP:
            return self.start_flip()
        return self.start_trade(False)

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

    cdef Job start_flip(self):
        cdef Flip flip = Flip.__new__(Flip)
        cdef double heat = HOTTEST + (COLDEST - HOTTEST) * (
            self.spent / (COOLING * self.commons.scale) % 1
        )
        flip.base, flip.bit = self.current, self.market.pick_flip(self.current, heat, &flip.least)
        return flip

    cdef Job start_trade(self, bint survey):
        cdef Trade trade = Trade.__new__(Trade)
        cdef Py_ssize_t bit
        trade.goal, trade.base, trade.survey = self.goal, self.current, survey
        trade.value, trade.used = self.market.value_to_give(survey), int_vector()
        trade.others = self.market.holders(trade.base, 1 - trade.value)
        if survey and not trade.others.size:  # all bits are alike, so nothing can be offered
            self.market.note_survey(0)
        while True:
            bit = self.market.pick(
                trade.base, self.market.holders(trade.base, trade.value), trade.used, self.goal,
                1 if survey else DRAWN_TO_GIVE, False,
            )
            if bit >= 0:
                trade.used.push(bit)
            if bit < 0 or survey or self.commons.random.uniform() >= ONE_MORE_GIVEN:
                break
        trade.flips, trade.n_given = trade.used.copy(), trade.used.size
        return trade if trade.n_given else None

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
