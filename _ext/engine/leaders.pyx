"""The best strings of a noisy run, judged only by values drawn after they were picked."""

cimport cython
from libc.math cimport isfinite, sqrt

from bism._ext.engine.trial cimport RESAMPLE
from bism._ext.core.rounding cimport covers
from bism._ext.core.vector cimport real_vector

cdef enum:
    ENOUGH_SAMPLES = 10  # before a string can displace a leader that has as many
    MOST_RIVALS = 6
    MOST_LEADERS = 500


@cython.final
cdef class Tally:
    cdef int add(self, Trial trial) except -1:
        """Welford's update."""
        cdef Vector means = real_vector(trial.n_outputs)
        cdef Py_ssize_t i
        cdef double old
        self.n_samples += 1
        self.squares.resize(max(self.squares.size, trial.n_outputs))
        for i in range(trial.n_outputs):
            old = self.mean.outputs[i] if i < self.mean.n_outputs else trial.outputs[i]
            if isfinite(trial.outputs[i] - old):
                means.reals[i] = old + (trial.outputs[i] - old) / self.n_samples
                self.squares.reals[i] += (
                    (trial.outputs[i] - old) * (trial.outputs[i] - means.reals[i])
                )
            else:
                means.reals[i] = min(old, trial.outputs[i])
        cdef Trial mean = trial.blank()
        mean.set_outputs(means.reals, trial.n_cheap, trial.n_objectives, trial.n_outputs)
        mean.serial = self.mean.serial
        mean.fingerprint()
        self.mean = mean
        return 0


@cython.final
cdef class Leaders:
    """A race. Strings that looked good once enter as rivals, and leave when clearly behind."""

    def __init__(self):
        self.tallies = {}
        self.front = Front(MOST_LEADERS)
        self.squares = real_vector()

    cdef bint offer(self, Trial trial) except -1:
        """Takes any finished trial. Returns whether it changed a mean."""
        cdef Tally tally = self.tallies.get(trial.key)
        cdef Py_ssize_t i, first = trial.n_cheap
        if not trial.n_objectives:
            if tally is not None and not tally.n_samples:
                del self.tallies[trial.key]
            return False
        if tally is None:
            if trial.origin != RESAMPLE and more_promising(trial, self.nominee, self.front):
                self.nominee = trial
            return False
        cdef Vector before = tally.squares.copy()
        before.resize(trial.n_outputs)
        tally.add(trial)
        self.squares.resize(trial.n_objectives)
        for i in range(trial.n_objectives):
            self.squares.reals[i] += tally.squares.reals[first + i] - before.reals[first + i]
        self.degrees += tally.n_samples > 1
        self.rank()
        return True

    cdef Trial due(self):
        """The next string to evaluate again, if there is one."""
        cdef Tally tally, chosen = None
        cdef Trial trial = self.nominee
        cdef Py_ssize_t n_leaders = len(self.front.members)
        self.turn += 1
        if trial is not None and len(self.tallies) < n_leaders + MOST_RIVALS and self.turn % 2:
            chosen, self.nominee = Tally(), None
            chosen.mean, chosen.squares = trial.blank(), real_vector()
            chosen.mean.serial = trial.serial
            self.tallies[trial.key] = chosen
        elif n_leaders and self.turn % 4 == 0:
            trial = self.front.members[self.turn // 4 % n_leaders]
            chosen = self.tallies[trial.key]
        else:
            for tally in self.tallies.values():
                if chosen is None or tally.n_asked < chosen.n_asked:
                    chosen = tally
        if chosen is None:
            return None
        chosen.n_asked += 1
        trial = chosen.mean.blank()
        trial.origin = RESAMPLE
        return trial

    cdef int rank(self) except -1:
        cdef Tally tally
        cdef Py_ssize_t most = 0
        for tally in self.tallies.values():
            most = max(most, tally.n_samples)
        self.settled = most >= ENOUGH_SAMPLES
        self.front = Front(MOST_LEADERS)
        for tally in self.tallies.values():
            if tally.n_samples >= min(most, ENOUGH_SAMPLES):
                self.front.offer(tally.mean)
        leading = set(self.front.members)
        for key, tally in list(self.tallies.items()):
            if tally.n_samples and tally.mean not in leading and self.hopeless(tally):
                del self.tallies[key]
        return 0

    cdef bint hopeless(self, Tally tally) except -1:
        """Behind by a margin that shrinks to nothing, so that near ties make room as well."""
        cdef Trial mean = tally.mean
        cdef Vector hope = real_vector(mean.n_objectives)
        cdef double margin = 1 / sqrt(tally.n_samples) - 1 / sqrt(4 * ENOUGH_SAMPLES)
        cdef Py_ssize_t i
        if margin <= 0:
            return True
        if mean.violation > 0:
            return mean.violation >= (<Trial>self.front.members[0]).violation
        for i in range(mean.n_objectives):
            hope.reals[i] = mean.objectives()[i]
            hope.reals[i] += margin * sqrt(self.squares.reals[i] / max(1, self.degrees))
        return self.front.reaches(hope.reals)


cdef bint more_promising(Trial trial, Trial nominee, Front front) noexcept:
    if nominee is None:
        return True
    if trial.n_objectives == 1 or trial.violation > 0 or nominee.violation > 0:
        return trial.beats(nominee)
    if covers(trial.objectives(), nominee.objectives(), trial.n_objectives):
        return True
    return front.reaches(nominee.objectives()) and not front.reaches(trial.objectives())
