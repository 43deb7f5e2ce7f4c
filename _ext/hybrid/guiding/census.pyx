"""Evaluates some random points once a costly run only moves variables that do not matter.

Those moves teach nothing. A random point may lie in another basin, and it shows the models, and
the result's `importance`, what the variables that matter do far from the best point.
"""

cimport cython

from bism._ext.core.vector cimport int_vector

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
cdef class Census:
    def __init__(self, Commons commons):
        self.commons, self.differing = commons, int_vector()

    cdef bint is_due(self) noexcept:
        if not self.its_turn or self.n_drawn >= MOST_POINTS:
            return False
        return (
            self.n_since >= max(PATIENCE, self.n_before)
            and self.n_ties >= TIES * self.n_since
            and self.n_far_ties >= FAR_TIES * self.n_since
        )

    cdef Trial draw(self):
        self.its_turn, self.n_drawn = False, self.n_drawn + 1
        return self.commons.random_trial()

    cdef int observe(self, Trial trial, bint searched) except -1:
        """`searched` is false for a told trial, and for a blind one, such as its own."""
        cdef Commons commons = self.commons
        if trial.n_objectives != 1 or trial.violation > 0 or not trial.is_news():
            return 0
        cdef double span = commons.highest.reals[0] - commons.lowest.reals[0]
        if self.best is None or trial.fitness > self.best.fitness + CLEAR_GAIN * span:
            self.best, self.n_before = trial, self.n_before + self.n_since + searched
            self.n_since = self.n_ties = self.n_far_ties = 0
        elif searched:
            self.n_since += 1
            self.its_turn = True
            if trial.fitness > self.best.fitness - TIE * span:
                commons.variables.differing(trial.bits, self.best.bits, self.differing)
                self.n_ties += 1
                self.n_far_ties += self.differing.size >= max(3, commons.variables.count // FAR)
        return 0
