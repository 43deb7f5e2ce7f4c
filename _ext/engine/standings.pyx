"""How a run stands: its best strings, its history, and how near it is to its target."""

cimport cython
from libc.math cimport NAN, sqrt
from libc.string cimport memmove

from bism._ext.engine.leaders cimport Tally
from bism._ext.engine.trial cimport strings_of
from bism._ext.core.rounding cimport covers

from copy import deepcopy

cdef enum:
    MOST_POINTS = 10000
    MOST_HISTORY = 4096


@cython.final
cdef class Standings:
    def __init__(self, bint noisy):
        self.front, self.best_means = Front(MOST_POINTS), Front(MOST_POINTS)
        self.leaders = Leaders() if noisy else None
        self.history = []

    def summary(self, dtype):
        """The leading strings, their objectives, samples, standard errors, and two flags.

        Returns None while every string has failed.
        """
        cdef Front front = self.leading()
        cdef Trial trial
        cdef Tally tally
        cdef Py_ssize_t i, n
        if not front.members:
            return None
        values, samples, errors = [], [], []
        for trial in front.members:
            values.append([trial.objectives()[i] for i in range(trial.n_objectives)])
            if self.leaders is not None:
                tally = None if front is self.front else self.leaders.tallies[trial.key]
                n = 1 if tally is None else tally.n_samples
                samples.append(n)
                errors.append([
                    sqrt(tally.squares.reals[trial.n_cheap + i] / (n - 1) / n) if n > 1 else NAN
                    for i in range(trial.n_objectives)
                ])
        strings = strings_of(front.members, trial.n_bits, dtype)
        return strings, values, samples, errors, trial.violation == 0, front.thinned

    cdef bint judge(self, Trial trial) except -1:
        """Takes the next finished trial. Returns whether its own value was a record."""
        cdef bint better = False, record = self.front.offer(trial)
        cdef Trial leader
        self.has_values |= trial.n_objectives > 0
        if self.leaders is None:
            if record:
                self.note_improvement(self.front)
                self.strike(trial)
        elif self.leaders.offer(trial) and self.leaders.settled:
            for leader in self.leaders.front.members:
                better |= self.best_means.offer(leader)
            if better:
                self.note_improvement(self.leaders.front)
            if self.target is not None and not self.reached:
                self.aim_at(self.target, self.target_width)
        return record

    cdef int note_improvement(self, Front front) except -1:
        cdef Trial best = front.members[0]
        self.improved_at = self.judged
        if best.violation == 0:
            if len(self.history) >= MOST_HISTORY:
                del self.history[1:MOST_HISTORY * 3 // 4:2]
            self.history.append(
                (self.judged, len(front.members) if best.n_objectives > 1 else best.fitness)
            )
        return 0

    cdef int aim_at(self, Vector target, Py_ssize_t width) except -1:
        """Sets the target's points, or None, and tests the standings so far against them."""
        cdef Trial trial
        self.target, self.target_width, self.reached = target, width, False
        self.unreached = None if target is None else target.copy()
        if self.leaders is None or self.leaders.settled:
            for trial in self.leading().members:
                self.strike(trial)
        return 0

    cdef void strike(self, Trial trial) noexcept:
        """Strikes off the target's points that the trial covers."""
        cdef Py_ssize_t width = self.target_width, start = 0
        if self.target is None or trial.violation > 0 or trial.n_objectives != width:
            return
        cdef double* points = self.unreached.reals
        while start < self.unreached.size:
            if covers(trial.objectives(), points + start, width):
                self.unreached.size -= width
                memmove(points + start, points + self.unreached.size, 8 * width)
            else:
                start += width
        self.reached = self.unreached.size == 0

    cdef Front leading(self):
        if self.leaders is not None and self.leaders.front.members:
            return self.leaders.front
        return self.front

    cdef Standings copy(self):
        """A copy without the target, to judge trials that finished out of turn."""
        cdef Standings twin = Standings(False)
        twin.front, twin.best_means = self.front.copy(), self.best_means.copy()
        twin.history, twin.judged = self.history.copy(), self.judged
        twin.has_values = self.has_values
        if self.leaders is not None:
            twin.leaders = deepcopy(self.leaders)
        return twin
