"""Leads a costly run: a Gaussian process picks each string, since thought is cheaper than a trial.

It has the first few hundred evaluations to itself. After that it keeps a share only for as long as
it sets records, and the other parts, whose models need thousands, take over.
"""

cimport cython

from bism._ext.core.vector cimport Vector, real_vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.beliefs cimport Beliefs
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.part cimport LEADING, URGENT, Job, Part
from bism._ext.hybrid.scout cimport Scout

cdef enum:
    NEAR, WIDE, PLAIN, N_KINDS
    MOST_VARIABLES = 4096  # past that, a few hundred evaluations teach a model nothing

cdef int DRAWN = 8  # random strings, before the first model
cdef int ALONE = 300  # evaluations
cdef double HORIZON = 40
cdef double MEMORY = 0.95  # of each kind's reward, from one of its strings to the next
cdef double LEAST_SHARE = 0.05
cdef double PLAIN_WEIGHT = 0, WIDE_WEIGHT = 1, SHARP = 1
cdef int MOST_MISSES = 16  # strings in a row that were rejected or known, before it gives way


@cython.final
cdef class Guess(Job):
    cdef Trial trial
    cdef Py_ssize_t kind  # N_KINDS for a random string

    cdef Trial step(self, Trial outcome):
        cdef Guide guide = <Guide>self.part
        if outcome is None:
            guide.pending.append(self.trial)
            guide.scout.mark(self.trial.bits)
            return self.trial
        guide.pending.remove(self.trial)
        guide.misses = 0 if outcome.is_news() else guide.misses + 1
        if self.kind < N_KINDS and outcome.is_news():
            guide.rewards.reals[self.kind] += (1 - MEMORY) * (
                2.0 / (2 + guide.beliefs.betters(outcome)) - guide.rewards.reals[self.kind]
            )
        return None


@cython.final
cdef class Guide(Part):
    cdef Beliefs beliefs  # None if it takes no part in the run
    cdef Scout scout
    cdef list pending  # its strings that are out
    cdef Vector rewards  # by kind of proposal: the recent mean of 1 / rank
    cdef Py_ssize_t evaluations, misses

    def __init__(self, Commons commons):
        cdef Py_ssize_t kind
        Part.__init__(self, commons)
        if commons.costly and commons.variables.count <= MOST_VARIABLES:
            self.beliefs = Beliefs(commons)
            self.scout, self.pending = Scout(commons, self.beliefs), []
            self.rewards = real_vector()
            for kind in range(N_KINDS):
                self.rewards.push_real(0.3)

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
        if trial.is_news():
            self.evaluations += finder is not None
            self.beliefs.add(trial)
        return 0

    cdef Job start(self):
        cdef Guess guess = Guess.__new__(Guess)
        cdef Beliefs beliefs = self.beliefs
        cdef Py_ssize_t count
        guess.kind = N_KINDS
        if len(beliefs.trials) + len(self.pending) < DRAWN or not beliefs.varied:
            guess.trial = self.drawn()
            return guess
        beliefs.refresh(self.pending)
        beliefs.draw_goal()
        guess.kind = self.draw_kind()
        if guess.kind == WIDE:
            guess.trial = self.scout.wide()
        elif guess.kind == PLAIN:
            for count in range(20):
                guess.trial = self.scout.shaken(beliefs.ranked(0), 1)
                if self.scout.is_new(guess.trial.bits):
                    break
                guess.trial = None
        if guess.trial is None:
            guess.trial = self.scout.near()
        for count in range(2, 32):
            if guess.trial is None or not self.scout.is_new(guess.trial.bits):
                guess.trial = self.scout.shaken(beliefs.ranked(0), count)
        return guess

    cdef Py_ssize_t draw_kind(self) noexcept:
        cdef double shares[N_KINDS]
        cdef double total = 0
        cdef Py_ssize_t kind
        for kind in range(N_KINDS):
            shares[kind] = self.rewards.reals[kind] ** SHARP
        shares[WIDE] *= WIDE_WEIGHT
        shares[PLAIN] *= PLAIN_WEIGHT
        for kind in range(N_KINDS):
            total += shares[kind]
        cdef double draw = self.commons.random.uniform()
        if draw < 2 * LEAST_SHARE:
            return draw < LEAST_SHARE
        draw = total * self.commons.random.uniform()
        for kind in range(N_KINDS):
            draw -= shares[kind]
            if draw < 0:
                return kind
        return NEAR

    cdef Trial drawn(self):
        """A random string with a density of ones of its own, since the best is often far from 1/2."""
        cdef Commons commons = self.commons
        cdef Trial trial = commons.random_trial()
        cdef double density = commons.random.uniform()
        cdef Py_ssize_t i
        for i in range(commons.variables.count):
            if commons.variables.size(i) == 2:
                commons.variables.put(trial.bits, i, commons.random.uniform() < density)
        commons.rules.mend(trial.bits, NULL, commons.random)
        return trial
