"""Brings a new ledger to where a checkpoint's run was, by doing its rows again in their order."""

cimport cython

from bism._ext.core.bits cimport last_word_mask, word, words_for
from bism._ext.core.interrupt cimport poll
from bism._ext.core.vector cimport Vector, real_vector
from bism._ext.engine.ledger cimport Ledger
from bism._ext.engine.sequence cimport Sequence
from bism._ext.engine.trial cimport KNOWN, MIGRANT, TOLD, Origin, Trial, new_trial

cdef enum:
    NUMBER, STAGE, PROPOSAL, STRING, OUTPUTS


@cython.final
cdef class Replay:
    """`causes` holds, by number, the evaluations that raised, whatever a retry made of them.

    Once the search no longer does what a stage's rows say, the rest of them join it as migrants.
    """

    cdef Ledger ledger
    cdef Sequence sequence
    cdef dict causes
    cdef Py_ssize_t stage
    cdef bint faithful
    cdef readonly Py_ssize_t asked_before  # the serial that `ask` had reached

    def __init__(self, Ledger ledger not None, Py_ssize_t n_objectives, dict causes not None):
        self.ledger, self.sequence, self.causes = ledger, ledger.sequence, causes
        self.faithful = True
        if n_objectives:
            self.sequence.outputs.expect_objectives(n_objectives, "the checkpoint holds")

    @property
    def next_stage(self):
        return self.stage + (not self.faithful)

    def play(self, evaluations, events):
        """Both come in the order of their ids."""
        event = next(events, None)
        for row in evaluations:
            while event is not None and event.after < row[NUMBER]:
                self.play_event(event)
                event = next(events, None)
            self.play_evaluation(row)
        while event is not None:
            self.play_event(event)
            event = next(events, None)

    cdef int enter(self, Py_ssize_t stage) except -1:
        if stage != self.stage:
            self.stage, self.faithful = stage, True
        return poll()

    cdef int play_evaluation(self, tuple row) except -1:
        cdef Py_ssize_t proposal = row[PROPOSAL]
        cdef Trial trial = None
        cause = self.causes.get(row[NUMBER])
        cdef Vector answer = self.answer_of(() if cause is not None else row[OUTPUTS:])
        self.enter(row[STAGE])
        if self.faithful:
            while self.sequence.serial <= proposal and self.sequence.advance():
                poll()
            trial = self.sequence.take_numbered(proposal)
            self.faithful = trial is not None and trial.packed == row[STRING]
        if self.faithful:
            self.ledger.n_out += 1
            return self.ledger.record(trial, answer.reals, answer.size, cause)
        if trial is not None:
            self.sequence.put_back(trial)
        return self.ledger.adopt(self.trial_of(row[STRING], MIGRANT), answer, cause)

    cdef int play_event(self, event) except -1:
        cdef Py_ssize_t moment = event.moment
        cdef Vector answer
        cdef Trial trial
        self.enter(event.stage)
        while self.faithful and self.sequence.moment < moment:
            self.faithful = self.sequence.advance()
            poll()
        kind = event.kind
        if kind in ("told", "known"):
            self.welcome(event)
        elif kind == "retried":
            trial, answer = self.ledger.start_retry(event.number), self.answer_of(event.answer)
            self.ledger.n_out += self.sequence.take_this(trial)
            self.ledger.record(trial, answer.reals, answer.size, event.cause)
        elif kind == "window":
            self.ledger.set_window(event.number)
        elif kind == "noisy":
            self.ledger.turn_noisy()
        elif kind == "asked":
            self.asked_before = event.number
        elif kind == "hurried" and self.faithful:
            self.ledger.hurry()
        elif kind == "improvised" and self.faithful:
            self.ledger.improvise()
        return 0

    def welcome(self, event):
        """Adopts a told or known value."""
        trial = self.trial_of(event.x, TOLD if event.kind == "told" else KNOWN)
        self.ledger.adopt(trial, self.answer_of(event.answer))

    cdef Vector answer_of(self, values):
        cdef Vector answer = real_vector()
        for value in values:
            if value is not None:  # a plain value among `Constrained` ones
                answer.push_real(value)
        if answer.size and not 0 < self.sequence.outputs.n_objectives <= answer.size:
            raise ValueError("the checkpoint is damaged: its columns of values are missing")
        return answer

    cdef Trial trial_of(self, bytes string, Origin origin):
        cdef Py_ssize_t n_bits = self.ledger.n_bits, n_words = words_for(n_bits)
        if len(string) != 8 * n_words:
            raise ValueError("the checkpoint is damaged: a string has the wrong length")
        cdef Trial trial = new_trial(<word*><char*>string, n_bits)
        trial.bits[n_words - 1] &= last_word_mask(n_bits)
        self.sequence.search.variables.canonical(trial.bits)
        trial.origin = origin
        self.ledger.screen([trial])
        return trial
