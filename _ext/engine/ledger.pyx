"""Gives strings out, takes their values back, counts, and says when to stop."""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport uint8_t

from bism._ext.core.bits cimport pack_row
from bism._ext.engine.queue cimport Queue
from bism._ext.engine.standings cimport Standings
from bism._ext.engine.trial cimport MIGRANT, new_trial, strings_of, trials_from
from bism._ext.core.interrupt cimport poll
from bism._ext.core.vector cimport Vector, real_vector

import numpy as np

from bism.strings import pack_strings

cdef enum:
    SOUND_PER_STAKED = 8  # evaluations since a call raised, for each string in the next call

cdef object ndarray = np.ndarray
cdef object BOOL = np.dtype(np.bool_)


@cython.final
cdef class Ledger:
    def __init__(self, Sequence sequence, dtype):
        self.sequence, self.dtype, self.n_bits = sequence, dtype, sequence.search.n_bits
        self.max_evaluations = self.patience = PY_SSIZE_T_MAX
        self.asked = {}

    @property
    def rejected(self):
        return self.sequence.rejected

    @property
    def stop_reason(self):
        if self.sequence.standings.reached:
            return "target"
        if self.evaluations >= self.max_evaluations:
            return "max_evaluations"
        if not self.sequence.n_awaited and self.sequence.dry:
            return "exhausted"
        if self.must_stop() or (not self.sequence.n_awaited and self.sequence.search.finished):
            return "stalled"
        return None

    def aim_at(self, const double[:, :] points):
        """Sets the target, as points in the user's own signs, or None."""
        cdef Vector target = real_vector()
        cdef Py_ssize_t row, i
        if points is None:
            self.sequence.standings.aim_at(None, 0)
            return
        self.sequence.outputs.expect_objectives(points.shape[1], "target has")
        for row in range(points.shape[0]):
            for i in range(points.shape[1]):
                target.push_real(points[row, i] * self.sequence.outputs.sign(i))
        self.sequence.standings.aim_at(target, points.shape[1])

    def standings(self):
        """The standings with every finished trial, those that came out of turn included."""
        cdef Standings standings = self.sequence.standings
        cdef Trial trial
        early = [trial for trial in self.sequence.unjudged if trial.done]
        # A mean that reached the target is reported as it stood then.
        if early and not (standings.reached and standings.leaders is not None):
            standings = standings.copy()
            for trial in early:
                standings.judged += 1
                standings.judge(trial)
        return standings

    cdef bint must_stop(self) noexcept:
        cdef Standings standings = self.sequence.standings
        return standings.reached or standings.judged - standings.improved_at >= self.patience

    def look_ahead(self):
        """Runs the search up to its next string, so that `stop_reason` is up to date."""
        self.prepare(min(1, self.max_evaluations - self.evaluations - self.n_out))

    cdef int prepare(self, Py_ssize_t count) except -1:
        """Advances no further than it must, so that limits cannot steer the search."""
        cdef Py_ssize_t serial = self.sequence.serial, steps = 0
        while self.sequence.ready.size < count and not self.must_stop():
            if not self.sequence.advance():
                break
            steps += 1
            if steps % 32 == 0 or self.sequence.serial - serial > 32 or self.sequence.search.busy:
                serial = self.sequence.serial
                poll()
                if self.meanwhile is not None:
                    self.meanwhile()
        return 0

    cpdef Py_ssize_t available(self, Py_ssize_t most) except -1:
        """How many trials `take` would give."""
        most = max(0, min(most, self.max_evaluations - self.evaluations - self.n_out))
        self.prepare(most)
        return 0 if self.must_stop() else min(most, self.sequence.ready.size)

    def patience_left(self):
        """How many more can go out without passing the point where a serial run would stall."""
        cdef Standings standings = self.sequence.standings
        cdef Py_ssize_t given = self.evaluations + self.n_out
        if standings.leaders is not None and given - standings.improved_at >= self.patience:
            self.prepare(PY_SSIZE_T_MAX)  # noisy values are judged only as the search takes them
        return max(self.patience - max(0, given - standings.improved_at), 0 if self.n_out else 1)

    def safe_call_size(self):
        """How many strings to stake on a vectorized call, if an exception fails them all."""
        return max(1, (self.evaluations - self.skipped_at) // SOUND_PER_STAKED)

    cpdef list take(self, Py_ssize_t most):
        """The next trials, at most `most`. Each must be settled or released."""
        cdef Queue ready = self.sequence.ready
        cdef list trials = [ready.pop() for _ in range(self.available(most))]
        self.n_out += len(trials)
        return trials

    def take_before(self, Py_ssize_t serial):
        """The released trials that were proposed before that one, even if the run must stop."""
        cdef Trial trial
        cdef Queue ready = self.sequence.ready
        trials = [trial for trial in ready if trial.serial < serial]
        for trial in trials:
            ready.remove(trial)
        self.n_out += len(trials)
        return trials

    def recover(self):
        """Takes back the trials of an evaluator that has finished, or that a copy left behind."""
        cdef Trial trial
        asked = [trial for waiting in self.asked.values() for trial in waiting]
        if self.n_out > len(asked):
            placed = {*asked, *self.sequence.ready}
            known = {*self.sequence.unjudged, *self.sequence.pending.values()}
            self.release(sorted(known - placed, key=serial_of))

    cpdef release(self, list trials):
        """Takes back those of the trials that have no value, to give them out again first."""
        cdef Trial trial
        for trial in reversed(trials):
            if not trial.done:
                self.sequence.ready.prepend(trial)
                self.n_out -= 1

    cdef int record(self, Trial trial, const double* answer, Py_ssize_t size) except -1:
        self.sequence.outputs.fill(trial, answer, size)
        self.n_out -= 1
        self.evaluations += 1
        if self.unsaved is not None:
            self.unsaved.append(trial)
        self.sequence.standings.judged += trial.origin == MIGRANT
        return self.sequence.finish(trial)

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
        for trial in trials:
            self.record(trial, NULL, 0)
        self.skipped, self.skipped_at = error, self.evaluations

    def ask(self, Py_ssize_t most, bint wait):
        cdef list trials = self.take(most)
        cdef Trial trial
        try:
            while (
                not wait and len(trials) < most and self.stop_reason is None
                and self.evaluations + self.n_out < self.max_evaluations
            ):
                trial = self.sequence.improvise()
                if trial is None:
                    break
                trials.append(trial)
                self.n_out += 1
        except BaseException:
            self.release(trials)
            raise
        for trial in trials:
            self.asked.setdefault(trial.packed, []).append(trial)
        return strings_of(trials, self.n_bits, self.dtype)

    def withdraw(self):
        """Takes back all that `ask` gave out."""
        trials = [trial for waiting in self.asked.values() for trial in waiting]
        if self.sequence.cache is None:  # nothing else knows of the variations, so they can go
            kept = [trial for trial in trials if (<Trial>trial).origin != MIGRANT]
            self.n_out -= len(trials) - len(kept)
            self.sequence.n_awaited -= len(trials) - len(kept)
            trials = kept
        self.release(sorted(trials, key=serial_of))
        self.asked = {}

    cdef list told_trials(self, object strings):
        cdef Py_buffer view
        cdef Trial trial
        if type(strings) is ndarray and strings.dtype is BOOL:  # one string is the costly case
            PyObject_GetBuffer(strings, &view, PyBUF_RECORDS_RO)
            try:
                if (
                    0 < view.ndim <= 2 and view.len == view.shape[view.ndim - 1] == self.n_bits
                    and view.strides[view.ndim - 1] == 1
                ):
                    trial = new_trial(NULL, self.n_bits)
                    if pack_row(<uint8_t*>view.buf, self.n_bits, trial.bits):
                        return [trial]
            finally:
                PyBuffer_Release(&view)
        return trials_from(pack_strings(strings, "strings", self.n_bits), self.n_bits)

    cdef int screen_unasked(self, list told) except -1:
        unasked, times = [], {}
        for trial in told:
            packed = trial.packed
            times[packed] = times.get(packed, 0) + 1
            if times[packed] > len(self.asked.get(packed, ())):
                unasked.append(trial)
        return self.sequence.screen.run(unasked, self.n_bits, self.sequence.outputs)

    def tell(self, strings, values):
        """Changes nothing if a value is refused or the constraints raise."""
        cdef Sequence sequence = self.sequence
        cdef list waiting, told = self.told_trials(strings)
        if len(told) == 1 and (strings.ndim if type(strings) is ndarray else np.ndim(strings)) == 1:
            values = [values]
        cdef list answers = sequence.outputs.read_many(values, len(told))
        cdef Py_ssize_t row
        cdef Vector answer
        cdef Trial trial, known
        if sequence.screen is not None:
            self.screen_unasked(told)
        for row in range(len(told)):
            trial, answer = told[row], answers[row]
            packed = trial.packed
            waiting = self.asked.get(packed)
            if waiting is not None:
                known = waiting.pop(0)
                if not waiting:
                    del self.asked[packed]
                self.record(known, answer.reals, answer.size)
                continue
            trial.fingerprint()
            known = sequence.pending.get(trial.key)
            if known is not None and not known.done and known in sequence.ready:
                sequence.ready.remove(known)
                sequence.outputs.fill(known, answer.reals, answer.size)
                sequence.finish(known)
                self.migrants += 1
            elif known is None and not (sequence.cache is not None and sequence.cache.holds(trial)):
                sequence.outputs.fill(trial, answer.reals, answer.size)
                trial.origin, trial.done = MIGRANT, True
                sequence.immigrate(trial)
                self.migrants += 1


def serial_of(Trial trial):
    return trial.serial
