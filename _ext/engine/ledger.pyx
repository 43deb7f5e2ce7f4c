"""Gives strings out, takes their values back, counts, logs, and says when to stop."""

cimport cython
from cpython.pyport cimport PY_SSIZE_T_MAX

from bism._ext.core.bits cimport word
from bism._ext.core.interrupt cimport poll
from bism._ext.core.vector cimport real_vector
from bism._ext.engine.unsaved cimport answer_of
from bism._ext.engine.standings cimport Standings
from bism._ext.engine.trial cimport KNOWN, MIGRANT, RETRY, TOLD, trials_from

from bism._ext.engine.unsaved import Event
from bism.engine.settings import Limits

cdef enum:
    CALL_BYTES = 1 << 24  # of the unpacked strings that go out together
    SOUND_PER_STAKED = 8  # evaluations since a call raised, for each string in the next call
    # So many calls in a row that raise may be an outage. A small budget is spared at a third of
    # it, and a function that has come back from long streaks gets longer.
    OUTAGE_CALLS = 100
    LEAST_OUTAGE_CALLS = 30
    OUTAGE_FACTOR = 3
    STEPS_PER_POLL = 32


@cython.final
cdef class Ledger:
    def __init__(self, Sequence sequence not None, Points points not None):
        self.sequence, self.points, self.n_bits = sequence, points, sequence.search.n_bits
        self.told, self.unhealed, self.retries, self.learned = [], {}, {}, set()
        self.limit(Limits())

    @property
    def space(self):
        return self.points.space

    @property
    def dtype(self):
        return self.points.dtype

    @property
    def rejected(self):
        return self.sequence.rejected

    @property
    def raised(self):
        """How many of the failures raised or timed out."""
        return len(self.unhealed)

    @property
    def stop_reason(self):
        if self.sequence.standings.reached:
            return "target"
        if self.retries:
            return None
        if self.evaluations >= self.max_evaluations:
            return "max_evaluations"
        if self.broken():
            return "interrupted"
        if not self.sequence.n_awaited and self.sequence.dry:
            return "exhausted"
        if self.must_stop() or (not self.sequence.n_awaited and self.sequence.search.finished):
            return "stalled"
        return None

    def describe(self, Trial trial not None):
        return self.points.describe(trial)

    def standings(self):
        return self.sequence.standings_now()

    def limit(self, limits):
        cdef const double[:, :] points = limits.target
        cdef Vector target = None
        cdef Py_ssize_t row, i, width = 0
        if points is not None:
            target, width = real_vector(), points.shape[1]
            self.sequence.outputs.expect_objectives(width, "target has")
            for row in range(points.shape[0]):
                for i in range(width):
                    target.push_real(points[row, i] * self.sequence.outputs.sign(i))
        self.sequence.standings.aim_at(target, width)
        self.limits, self.streak = limits, 0
        self.max_evaluations, self.patience = limits.max_evaluations, limits.patience

    cdef int note(self, str kind, number=None, Trial trial=None, cause=None) except -1:
        """Logs what a replay could not work out from the evaluations."""
        cdef bint early = not self.evaluations and trial is not None
        if self.unsaved is None and not early:
            return 0
        x = answer = None
        if trial is not None:
            x, answer = trial.packed, answer_of(trial, self.sequence.outputs)
        event = Event(0, 0, self.evaluations, self.sequence.moment, kind, number, x, answer, cause)
        if early:
            self.told.append(event)
        return 0 if self.unsaved is None else self.unsaved.add_event(event)

    cdef bint must_stop(self) noexcept:
        cdef Standings standings = self.sequence.standings
        cdef bint stalled = standings.judged - standings.improved_at >= self.patience
        return standings.reached or ((stalled or self.broken()) and not self.retries)

    cdef bint broken(self) noexcept:
        return self.streak >= LEAST_OUTAGE_CALLS and self.streak >= max(
            min(OUTAGE_CALLS, self.max_evaluations // OUTAGE_FACTOR),
            OUTAGE_FACTOR * self.longest_streak,
        )

    cdef Py_ssize_t room(self) noexcept:
        """How many more trials may go out. Retries go first, and cost no budget."""
        cdef Py_ssize_t left = min(self.max_evaluations - self.evaluations, PY_SSIZE_T_MAX // 2)
        return max(0, max(0, left) + len(self.retries) - self.n_out)

    def look_ahead(self):
        """Runs the search up to its next string, so that `stop_reason` is up to date."""
        self.prepare(min(1, self.room()))

    cdef int prepare(self, Py_ssize_t count) except -1:
        """Advances no further than it must, so that limits cannot steer the search."""
        cdef Sequence sequence = self.sequence
        cdef Py_ssize_t serial = sequence.serial
        while sequence.ready.size < count and not self.must_stop() and sequence.advance():
            if (
                sequence.moment % STEPS_PER_POLL == 0 or sequence.serial - serial > STEPS_PER_POLL
                or sequence.search.busy
            ):
                serial = sequence.serial
                poll()
                if self.meanwhile is not None:
                    self.meanwhile()
        return 0

    cpdef Py_ssize_t patience_left(self) except -1:
        """How many more can go out without passing the point where a serial run would stall."""
        cdef Standings standings = self.sequence.standings
        cdef Py_ssize_t given = self.evaluations + self.n_out
        if standings.leaders is not None and given - standings.improved_at >= self.patience:
            self.prepare(PY_SSIZE_T_MAX)  # noisy values are judged only as the search takes them
        return max(self.patience - max(0, given - standings.improved_at), 0 if self.n_out else 1)

    cpdef Py_ssize_t call_size(self, bint vectorized, bint skip_errors) except -1:
        """The most strings to send at once. An exception fails all of a vectorized call's."""
        cdef Py_ssize_t size = CALL_BYTES // self.n_bits
        if vectorized and skip_errors:
            size = min(size, (self.evaluations - self.skipped_at) // SOUND_PER_STAKED)
        return 1 if vectorized and self.retries else max(1, size)

    cpdef Py_ssize_t available(self, Py_ssize_t most) except -1:
        """How many trials `take` would give."""
        most = max(0, min(most, self.room()))
        self.prepare(most)
        return 0 if self.must_stop() else min(most, self.sequence.ready.size)

    cpdef list take(self, Py_ssize_t most):
        """The next trials, at most `most`. Each must be settled or released."""
        cdef list trials = self.sequence.take(self.available(most))
        self.n_out += len(trials)
        return trials

    def take_before(self, Py_ssize_t serial):
        """The released trials that were proposed before that one, even if the run must stop."""
        cdef Trial trial
        trials = [
            trial for trial in self.sequence.ready
            if 0 <= trial.serial < serial and self.sequence.take_this(trial)
        ]
        self.n_out += len(trials)
        return trials

    cpdef release(self, list trials):
        """Takes back those of the trials that have no value, to give them out again first."""
        cdef Trial trial
        for trial in reversed(trials):
            if not trial.done:
                self.sequence.put_back(trial)
                self.n_out -= 1

    def recover(self, keep=()):
        """Takes back every trial that is out, but for those to keep."""
        if self.n_out > len(keep):
            self.release([trial for trial in self.sequence.taken() if trial not in keep])

    cpdef settle(self, Trial trial, object value):
        """Gives a taken trial what the function returned for it. NaN is a failure."""
        cdef Vector answer
        cdef double number
        if isinstance(value, float) and not self.sequence.outputs.several:  # the usual case
            number = value
            self.record(trial, &number, 1)
        else:
            answer = self.sequence.outputs.read(value)
            self.record(trial, answer.reals, answer.size)

    cpdef settle_many(self, list trials, object values):
        """The same for what a vectorized function returned."""
        cdef list answers = self.sequence.outputs.read_many(values, len(trials))
        cdef Vector answer
        cdef Py_ssize_t row
        for row in range(len(trials)):
            answer = answers[row]
            self.record(trials[row], answer.reals, answer.size)

    def skip(self, list trials not None, str error):
        """Fails the trials of a call that raised, or whose worker was lost."""
        cdef Trial trial = None
        for trial in trials:
            self.record(trial, NULL, 0, error)
        self.streak += trial is not None and trial.origin != RETRY

    cdef int record(self, Trial trial, const double* answer, Py_ssize_t size, cause=None) except -1:
        """`cause` is the exception, for a call that raised."""
        self.sequence.outputs.fill(trial, answer, size)
        self.n_out -= 1
        if trial.origin == MIGRANT:  # the search gets it at once, so the moment matters
            self.note("returned")
        if trial.origin == RETRY:
            self.count_retry(trial, cause)
        else:
            self.count(trial, cause)
        return self.sequence.finish(trial)

    cdef int count(self, Trial trial, cause) except -1:
        self.evaluations += 1
        self.failures += not trial.n_objectives
        if self.unsaved is not None:
            self.unsaved.add_evaluation(self.evaluations, trial, self.sequence.outputs)
        if cause is not None:
            self.unhealed[self.evaluations] = trial
            self.skipped, self.skipped_at = cause, self.evaluations
            self.note("raised", self.evaluations, None, cause)
        elif self.streak:
            self.end_streak()
        if trial.n_objectives:
            self.last_sound = trial
        return 0

    def end_streak(self):
        self.longest_streak, self.streak = max(self.longest_streak, self.streak), 0

    cdef int count_retry(self, Trial trial, cause) except -1:
        del self.retries[trial.lane]
        first = self.unhealed.pop(trial.lane)
        self.sequence.judge_out_of_turn(first)  # so that the new value finds its row
        self.failures -= trial.n_objectives > 0
        if cause is not None:  # last in line next time
            self.unhealed[trial.lane], self.skipped = first, cause
        return self.note("retried", trial.lane, trial, cause)

    def retry(self, bint wanted):
        """Puts each string that raised first in line again, or takes those out of the line."""
        cdef Trial trial
        for trial in list(self.retries.values()):
            self.sequence.drop_outside(trial)
            if trial not in self.sequence.outside:
                del self.retries[trial.lane]
        for number in reversed(self.unhealed if wanted else {}):
            if number not in self.retries:
                self.start_retry(number)

    cdef Trial start_retry(self, Py_ssize_t number):
        cdef Trial first = self.unhealed[number], trial = first.blank()
        trial.copy_outputs(first)  # its cheap constraints
        trial.fingerprint()
        # It takes no place among the proposals, since a replay meets only the finished ones.
        trial.origin, trial.lane, trial.serial = RETRY, number, -number
        self.retries[number] = trial
        self.sequence.add_outside(trial)
        return trial

    cdef int screen(self, list trials) except -1:
        if self.sequence.screen is not None:
            self.sequence.screen.run(trials, self.sequence.outputs)
        return 0

    cdef int adopt(self, Trial trial, Vector answer, cause=None) except -1:
        """Takes a screened trial that was never given out. A MIGRANT counts as an evaluation."""
        self.sequence.outputs.fill(trial, answer.reals, answer.size)
        cdef bint news = self.sequence.adopt(trial)
        if trial.origin == MIGRANT:
            self.sequence.standings.judged += not news
            self.count(trial, cause)
        elif news:
            self.migrants += trial.origin == TOLD
            if trial.origin == KNOWN:
                self.known += 1
                self.learned.add(trial.packed)
            self.note("told" if trial.origin == TOLD else "known", None, trial)
        return 0

    def learn(self, const word[:, ::1] strings not None, values, feasible):
        """Adopts evaluations from earlier, but none twice. Changes nothing if one is refused."""
        cdef list trials = trials_from(strings, self.n_bits)
        cdef list answers = self.sequence.outputs.read_many(values, len(trials))
        cdef Trial trial
        cdef Vector answer
        rows = [row for row in range(len(trials)) if trials[row].packed not in self.learned]
        self.screen([trials[row] for row in rows])
        for row in rows:
            trial, answer = trials[row], answers[row]
            if feasible is not None and not feasible[row] and answer.size:
                answer.push_real(-1)  # a table does not say by how much
            trial.origin = KNOWN
            self.adopt(trial, answer)

    def set_window(self, Py_ssize_t window):
        if window != self.sequence.search.window:
            self.sequence.search.window = window
            self.note("window", window)

    def turn_noisy(self):
        if not self.sequence.noisy:
            self.sequence.turn_noisy()
            self.note("noisy")

    cdef int hurry(self) except -1:
        self.note("hurried")
        return self.sequence.hurry()

    cdef bint improvise(self) except -1:
        self.note("improvised")
        return self.sequence.improvise()
