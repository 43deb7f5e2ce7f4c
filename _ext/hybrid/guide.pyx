"""Leads a costly run: a Gaussian process picks each string, since thought is cheaper than a trial.

It has the first few hundred evaluations to itself. After that it keeps a share only for as long as
it sets records, and the other parts, whose models need thousands, take over.
"""

cimport cython

from bism._ext.core.variables cimport Variables
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.constraints.scatter cimport scatter
from bism._ext.hybrid.guiding.beliefs cimport Beliefs
from bism._ext.hybrid.guiding.census cimport Census
from bism._ext.hybrid.guiding.scout cimport Scout
from bism._ext.hybrid.part cimport LEADING, URGENT, Job, Part

cdef enum Kind:
    NEAR, WIDE, BLIND

cdef int MOST_VARIABLES = 4096  # past that, a few hundred evaluations teach a model nothing
cdef int DRAWN = 6  # random strings, before the first model
cdef int REDRAWS = 4  # of a value that an earlier one of those holds
cdef int ALONE = 300  # evaluations
cdef double HORIZON = 40  # strings without a record, after which its claim is a quarter
cdef int MOST_MISSES = 16  # strings in a row that were rejected or known, before it gives way

# Near and wide proposals share the strings by their rewards: the recent mean of 1 / rank.
cdef double FIRST_REWARD = 0.3, MEMORY = 0.95, LEAST_SHARE = 0.05
cdef double MANY = 40  # variables; with fewer, near proposals reach as far as wide ones
cdef double THRONG_FAVOUR = 4  # among hundreds, near ones earn rewards by tying with the best

# A model can be sure and wrong. So after STALL evaluations without a clear gain, this share of the
# strings are single changes that it has no say in.
cdef int STALL = 15
cdef double BLIND_SHARE = 0.12


@cython.final
cdef class Guess(Job):
    cdef Trial trial
    cdef Kind kind

    cdef Trial step(self, Trial outcome):
        cdef Guide guide = <Guide>self.part
        if outcome is None:
            guide.pending.append(self.trial)
            guide.scout.mark(self.trial.bits)
            return self.trial
        guide.pending.remove(self.trial)
        guide.census.observe(outcome, self.kind != BLIND)
        guide.misses = 0 if outcome.is_news() else guide.misses + 1
        if self.kind != BLIND and outcome.is_news():
            guide.rewards[<int>self.kind] += (1 - MEMORY) * (
                1 / guide.beliefs.rank(outcome) - guide.rewards[<int>self.kind]
            )
        return None


@cython.final
cdef class Guide(Part):
    cdef Beliefs beliefs  # None if it takes no part in the run
    cdef Scout scout
    cdef readonly Census census
    cdef list pending  # its strings that are out
    cdef double rewards[2]  # by kind
    cdef Py_ssize_t evaluations, misses

    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        if commons.costly and commons.variables.count <= MOST_VARIABLES:
            self.beliefs, self.census = Beliefs(commons), Census(commons)
            self.scout, self.pending = Scout(commons, self.beliefs), []
            self.rewards = [FIRST_REWARD, FIRST_REWARD]

    cdef double claim(self) noexcept:
        if self.beliefs is None:
            return 0
        if self.misses >= MOST_MISSES:
            return 1.0 / self.misses
        if self.evaluations < ALONE:
            return URGENT
        return LEADING * self.freshness(HORIZON)

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        if self.beliefs is None:
            return 0
        self.scout.mark(trial.bits)
        if finder is not self:
            self.census.observe(trial, finder is not None)
        if trial.is_news():
            self.evaluations += finder is not None
            self.beliefs.add(trial, record)
        return 0

    cdef Job start(self):
        cdef Guess guess = Guess.__new__(Guess)
        cdef Beliefs beliefs = self.beliefs
        guess.kind = BLIND
        if len(beliefs.trials) + len(self.pending) < DRAWN:
            guess.trial = self.opening()
        elif self.census.is_due():
            guess.trial = self.census.draw()
        elif not beliefs.varied:
            guess.trial = self.commons.random_trial()
            if self.commons.random.below(2):
                scatter(self.commons.variables, guess.trial.bits, self.commons.random)
                self.commons.rules.mend(guess.trial.bits, NULL, self.commons.random)
        else:
            beliefs.refresh(self.pending)
            beliefs.draw_goal()
            guess.kind = self.draw_kind()
            if guess.kind != NEAR:
                guess.trial = self.scout.wide() if guess.kind == WIDE else self.scout.blind(1)
            guess.trial = guess.trial or self.scout.near() or self.scout.blind(self.commons.n_bits)
        return None if guess.trial is None else guess

    cdef Kind draw_kind(self) noexcept:
        cdef double wide = self.rewards[<int>WIDE] * min(1, self.commons.variables.count / MANY)
        wide *= 1 + THRONG_FAVOUR * self.scout.throng
        wide = max(LEAST_SHARE, min(1 - LEAST_SHARE, wide / (wide + self.rewards[<int>NEAR])))
        if self.beliefs.stall > STALL and self.commons.random.uniform() < BLIND_SHARE:
            return BLIND
        return WIDE if self.commons.random.uniform() < wide else NEAR

    cdef Trial opening(self):
        """A random string that avoids the values of those before it.

        Each has its own density of ones, since the best is often far from a half. The first is
        in the middle of every ordered range, since people choose ranges around a fair guess.
        """
        cdef Commons commons = self.commons
        cdef Variables variables = commons.variables
        cdef Trial other, trial = commons.random_trial()
        cdef list earlier = self.beliefs.trials + self.pending
        cdef double density = commons.random.uniform()
        cdef Py_ssize_t i, _redraw
        cdef Trial allowed = trial.blank()
        for i in range(variables.count):
            if variables.size(i) == 2:
                variables.put(trial.bits, i, commons.random.uniform() < density)
            elif variables.ordered(i) and not self.spent:
                variables.put(trial.bits, i, variables.size(i) // 2)
            for _redraw in range(REDRAWS if variables.size(i) > 2 else 0):
                for other in earlier:
                    if variables.get(other.bits, i) == variables.get(trial.bits, i):
                        variables.put(trial.bits, i, commons.random.bits() % variables.size(i))
                        break
        if commons.rules.mend(trial.bits, NULL, commons.random) and self.scout.is_new(trial.bits):
            return trial
        return allowed  # a repeat would leave a worker idle
