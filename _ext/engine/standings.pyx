"""How a run stands: its best strings, its history, and how near it is to its target."""

cimport cython
from libc.math cimport NAN
from libc.string cimport memmove

from bism._ext.core.rounding cimport covers
from bism._ext.engine.front cimport points_of
from bism._ext.engine.noise cimport Tally

import numpy as np

from bism._ext.engine import log

cdef enum:
    MOST_POINTS = 10000
    MOST_HISTORY = 4096


@cython.final
cdef class Standings:
    def __init__(self, bint noisy):
        self.front, self.log, self.history = Front(MOST_POINTS), Log(log.LOG_BYTES), []
        self.leaders = Leaders() if noisy else None

    def snapshot(self):
        """The standings as they are now, or None while every string has failed."""
        return Snapshot(self) if self.front.members else None

    cdef int turn_noisy(self) except -1:
        """From here on strings are judged by their means. The best so far are the first leaders."""
        cdef Trial trial
        if self.leaders is None:
            self.leaders, self.improved_at = Leaders(), self.judged
            for trial in self.front.members:
                self.leaders.offer(trial)
            self.leaders.rank()
            self.aim_at(self.target, self.target_width)
        return 0

    cdef bint judge(self, Trial trial) except -1:
        """Takes the next finished trial. Returns whether its own value was a record."""
        cdef bint record = self.front.offer(trial)
        self.has_values |= trial.n_objectives > 0
        if trial.n_objectives or trial.failed():  # else the constraints kept it from the function
            self.log.add(trial, self.leading())
        if self.leaders is None:
            if record and self.still_moving(trial):
                self.note_improvement(self.front)
            if record or self.front.thinned:
                self.strike(trial)
        elif self.leaders.offer(trial):
            if self.leaders.gained:
                self.note_improvement(self.leaders.front)
            if self.target is not None and not self.reached:
                self.aim_at(self.target, self.target_width)
        return record

    cdef bint still_moving(self, Trial record) except -1:
        if self.gauge is not None:
            return self.gauge.gains(record)
        if len(self.front.members) >= MOST_POINTS:
            self.gauge = Gauge(self.front.members)
        return True

    cdef int note_improvement(self, Front front) except -1:
        cdef Trial best = front.members[0]
        cdef list history = self.history
        self.improved_at = self.judged
        if best.violation > 0:
            return 0
        if len(history) >= MOST_HISTORY:
            history = history.copy()
            del history[1:MOST_HISTORY * 3 // 4:2]
        if self.leaders is not None and best.n_objectives == 1:
            if history and history[len(history) - 1][1] >= best.fitness:  # those were lucky
                history = [entry for entry in history if entry[1] < best.fitness]
        history.append((self.judged, len(front.members) if best.n_objectives > 1 else best.fitness))
        self.history = history
        return 0

    cdef int aim_at(self, Vector target, Py_ssize_t width) except -1:
        """Sets the target's points, or None, and tests the standings so far against them."""
        cdef Trial trial
        self.target, self.target_width, self.reached = target, width, False
        self.unreached = None if target is None else target.copy()
        for trial in self.front.members if self.leaders is None else self.leaders.sure_means():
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
        cdef Standings twin = Standings.__new__(Standings)
        twin.front, twin.log = self.front.copy(), self.log.snapshot()
        twin.history, twin.judged = self.history.copy(), self.judged
        twin.has_values = self.has_values
        if self.leaders is not None:
            twin.leaders = self.leaders.copy()
        return twin


@cython.final
cdef class Snapshot:
    """The standings at one moment. Taking it copies nothing large, and it never changes."""

    cdef list members, entries
    cdef Py_ssize_t n_entries
    cdef Leaders leaders
    cdef bint ranked, front_thinned
    cdef readonly Log log

    def __init__(self, Standings standings):
        self.members, self.front_thinned = standings.front.members, standings.front.thinned
        standings.front.lent = True
        self.entries, self.n_entries = standings.history, len(standings.history)
        self.log = standings.log.snapshot()
        if standings.leaders is not None:
            self.leaders = standings.leaders.copy()
            self.ranked = standings.reached  # the means that reached it are reported as they were

    @property
    def noisy(self):
        return self.leaders is not None

    @property
    def feasible(self):
        return (<Trial>self.best()[0]).violation == 0

    @property
    def fitness(self):
        cdef Trial best = self.best()[0]
        return best.fitness if best.n_objectives else NAN

    @property
    def thinned(self):
        self.best()
        return self.front_thinned

    def history(self):
        return self.entries[:self.n_entries]

    def strings(self):
        """The leading strings, packed."""
        cdef list best = self.best()
        packed = bytearray().join([trial.packed for trial in best])
        return np.frombuffer(packed, np.uint64).reshape(len(best), -1)

    def values(self, Py_ssize_t n_objectives):
        """Their objectives. A string that the function never saw has NaN."""
        return points_of(self.best(), n_objectives)

    def samples(self):
        """In a noisy run, how many values each mean is of, and the means' standard errors."""
        cdef Trial trial = self.best()[0]
        cdef Tally tally
        cdef Py_ssize_t i
        if self.leaders is None or not trial.n_objectives:
            return None
        counts, errors = [], []
        for trial in self.members:
            tally = self.leaders.tallies.get(trial.key)
            counts.append(1 if tally is None else max(1, tally.n_fresh))
            errors.append([
                NAN if tally is None else self.leaders.noise.standard_error(tally, i)
                for i in range(trial.n_cheap, trial.n_cheap + trial.n_objectives)
            ])
        return np.array(counts), np.array(errors)

    cdef list best(self):
        if self.leaders is not None:
            if self.leaders.n_changes and not self.ranked:
                self.leaders.rank()
            if self.leaders.front.members:
                self.members = self.leaders.front.members
                self.front_thinned = self.leaders.front.thinned
        return self.members
