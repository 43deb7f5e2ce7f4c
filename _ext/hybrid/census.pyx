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
    PATIENCE = 40  # evaluations without a clear gain, of which half must be far ties
    MOST_POINTS = 48  # enough to tell five variables and their pairs from a hundred
    OTHERS_BETWEEN = 2  # so that a search that is slowly gaining goes on
    FAR = 10  # a far tie differs from the best in one of this many variables, and in three at least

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
    cdef Py_ssize_t n_since, n_ties  # since then
    cdef Py_ssize_t n_others  # since its own last point
    cdef Vector differing

    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.differing = int_vector()

    cdef double claim(self) noexcept:
        if self.n_since < PATIENCE or 2 * self.n_ties < self.n_since or self.spent >= MOST_POINTS:
            return 0
        return URGENT if self.n_others >= OTHERS_BETWEEN else 0

    cdef Job start(self):
        self.n_others = 0
        return Draw.__new__(Draw)

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        cdef Commons commons = self.commons
        if not commons.costly or self.spent >= MOST_POINTS:
            return 0
        if trial.n_objectives != 1 or trial.violation > 0 or not trial.is_news():
            return 0
        cdef double span = commons.highest.reals[0] - commons.lowest.reals[0]
        if self.best is None or trial.fitness > self.best.fitness + CLEAR_GAIN * span:
            self.best, self.n_since, self.n_ties = trial, 0, 0
        elif finder is not self and finder is not None:
            self.n_since += 1
            self.n_others += 1
            if trial.fitness > self.best.fitness - TIE * span:
                commons.variables.differing(trial.bits, self.best.bits, self.differing)
                self.n_ties += self.differing.size >= max(3, commons.variables.count // FAR)
        return 0
