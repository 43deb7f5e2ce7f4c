"""Evaluates some random points once a costly run only moves variables that do not matter.

Those moves teach nothing. A random point may lie in another basin, and it shows the models, and
the result's `importance`, what the variables that matter do far from the best point.
"""

cimport cython

from bism._ext.core.vector cimport Vector, int_vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.part cimport URGENT, Job, Part

cdef enum:
    PATIENCE = 60  # evaluations without a clear gain, and at least as many as came before it
    MOST_POINTS = 48  # enough to tell five variables and their pairs from a hundred
    FAR = 4  # a far tie differs from the best in one of this many variables, and in three at least

# Shares of those evaluations. A search that drifts over a plateau toward a gain has fewer of both.
cdef double TIES = 0.6, FAR_TIES = 0.3

# Shares of the range of the values.
cdef double CLEAR_GAIN = 0.01
cdef double TIE = 0.04


@cython.final
cdef class Draw(Job):
    cdef Trial step(self, Trial outcome):
        return self.part.commons.random_trial() if outcome is None else None


@cython.final
cdef class Census(Part):
    cdef Trial best  # at the last clear gain
    cdef Py_ssize_t n_before, n_since, n_ties, n_far_ties  # of the other parts' strings
    cdef bint its_turn  # it takes every other evaluation, so that a slow search goes on
    cdef Vector differing

    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.differing = int_vector()

    cdef double claim(self) noexcept:
        if not self.its_turn or self.n_since < max(PATIENCE, self.n_before):
            return 0
        if self.n_ties < TIES * self.n_since or self.n_far_ties < FAR_TIES * self.n_since:
            return 0
        return URGENT

    cdef Job start(self):
        self.its_turn = False
        return Draw.__new__(Draw)

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        cdef Commons commons = self.commons
        if not commons.costly or self.spent >= MOST_POINTS:
            return 0
        if trial.n_objectives != 1 or trial.violation > 0 or not trial.is_news():
            return 0
        cdef double span = commons.highest.reals[0] - commons.lowest.reals[0]
        if self.best is None or trial.fitness > self.best.fitness + CLEAR_GAIN * span:
            self.best, self.n_before = trial, self.n_before + self.n_since + (finder is not None)
            self.n_since = self.n_ties = self.n_far_ties = 0
        elif finder is not self and finder is not None:
            self.n_since += 1
            self.its_turn = True
            if trial.fitness > self.best.fitness - TIE * span:
                commons.variables.differing(trial.bits, self.best.bits, self.differing)
                self.n_ties += 1
                self.n_far_ties += self.differing.size >= max(3, commons.variables.count // FAR)
        return 0
