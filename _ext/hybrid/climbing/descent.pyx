"""A climb to a local optimum that evaluates only the changes whose signs it does not know."""

cimport cython

from bism._ext.core.vector cimport counting
from bism._ext.hybrid.climbing.signs cimport UNKNOWN

cdef double AUDITS_PER_ERROR = 8, FEWEST_AUDITS = 0.02  # how often a known sign is tested anyway
cdef double RAW_STARTS = 0.25  # the share of climbs that begin without the signs' help


@cython.final
cdef class Descent:
    """`signs` may be None, which makes it a plain climb."""

    def __init__(self, Goal goal, Signs signs, Commons commons, Py_ssize_t passes):
        self.goal, self.signs, self.commons, self.random = goal, signs, commons, commons.random
        self.order = counting(commons.n_changes)
        self.turns_left, self.last_turn = self.order.size, passes * self.order.size
        self.random.shuffle(self.order.ints, self.order.size)

    cdef Trial first(self, Trial trial):
        # Wrong signs can keep every string away from the patterns that would expose them.
        if self.signs is not None and self.random.uniform() >= RAW_STARTS:
            self.signs.climb(trial.bits, self.random)
        return trial

    cdef Trial step(self, Trial outcome):
        """Takes the first string's outcome first. Returns the next string, or None at the end."""
        cdef int change, predicted
        cdef Trial trial
        if self.current is None:
            self.current = outcome
        else:
            change = self.goal.compare(outcome, self.current)
            if self.signs is not None:
                self.signs.observe(self.current, self.tried, change)
            if change > 0:
                self.current, self.turns_left = outcome, self.order.size - 1
        while self.turns_left and self.turn < self.last_turn:
            self.tried = self.order.ints[self.turn % self.order.size]
            self.turn += 1
            self.turns_left -= 1
            if self.signs is not None:
                predicted = self.signs.predict(self.current.bits, self.tried)
                if predicted != UNKNOWN and predicted <= 0 and self.random.uniform() > (
                    (FEWEST_AUDITS + AUDITS_PER_ERROR * self.signs.error_rate)
                    / (1 + self.turn // self.order.size) ** 2
                ):
                    continue
            trial = self.current.blank()
            self.commons.changes.vary(trial.bits, self.tried)
            self.commons.rules.mend(trial.bits, self.current.bits, self.random)
            return trial
        return None
