"""Between a ledger's trials and a checkpoint's rows.

A row is (id, stage, proposal, packed string, objectives..., costly constraints...), in the
user's own signs. A failed evaluation has no outputs, or None for each.
"""

cimport cython

from bism._ext.core.bits cimport last_word_mask, word, words_for
from bism._ext.engine.ledger cimport Ledger
from bism._ext.engine.outputs cimport Outputs
from bism._ext.engine.sequence cimport Sequence
from bism._ext.engine.trial cimport MIGRANT, Trial, new_trial
from bism._ext.core.interrupt cimport poll
from bism._ext.core.vector cimport Vector, real_vector

cdef enum:
    PROPOSAL = 2
    STRING = 3
    OUTPUTS = 4
    BATCH = 256


def unsaved_rows(Ledger ledger not None):
    cdef Outputs outputs = ledger.sequence.outputs
    cdef Py_ssize_t i, number = ledger.evaluations - len(ledger.unsaved)
    cdef Trial trial
    cdef list row, rows = []
    for trial in ledger.unsaved:
        number += 1
        # sqlite3 binds a bytearray directly, but first looks for adapters for bytes.
        row = [number, ledger.stage, trial.serial, bytearray(trial.packed)]
        for i in range(trial.n_outputs - trial.n_cheap):
            row.append(trial.objectives()[i] * (outputs.sign(i) if i < trial.n_objectives else 1))
        rows.append(row)
    return rows


@cython.final
cdef class Replay:
    """Gives a ledger the rows of one stage, which come in the order proposed."""

    cdef Ledger ledger
    cdef Py_ssize_t n_objectives
    cdef Vector answer

    def __init__(self, Ledger ledger not None, Py_ssize_t n_objectives):
        self.ledger, self.n_objectives, self.answer = ledger, n_objectives, real_vector()
        if n_objectives:
            ledger.sequence.outputs.expect_objectives(n_objectives, "the checkpoint holds")

    def play(self, rows, Py_ssize_t count):
        """Returns whether the search proposed every row again, as it does unless it has changed."""
        cdef Ledger ledger = self.ledger
        cdef Trial trial
        cdef list trials, unanswered = []  # they were under way when the run ended
        cdef bint faithful = True
        cdef tuple row = next(rows, None)
        while row is not None and faithful:
            poll()
            trials = ledger.take(min(count, BATCH))
            faithful = len(trials) > 0
            for trial in trials:
                if faithful and row is not None and trial.serial >= row[PROPOSAL]:
                    faithful = trial.serial == row[PROPOSAL] and trial.packed == row[STRING]
                    if faithful:
                        self.read(row)
                        ledger.record(trial, self.answer.reals, self.answer.size)
                        row, count = next(rows, None), count - 1
                        continue
                unanswered.append(trial)
        ledger.release(unanswered)
        while row is not None:
            poll()
            self.adopt(row)
            row = next(rows, None)
        return faithful

    cdef int read(self, tuple row) except -1:
        self.answer.resize(0)
        if len(row) > OUTPUTS and row[OUTPUTS] is not None:
            if not 0 < self.n_objectives <= len(row) - OUTPUTS:
                raise ValueError("the checkpoint is damaged: its columns of values are missing")
            for value in row[OUTPUTS:]:
                if value is not None:  # a plain value among `Constrained` ones
                    self.answer.push_real(value)
        return 0

    cdef int adopt(self, tuple row) except -1:
        """Counts and caches a row that the search did not propose, and shows it as a migrant."""
        cdef Ledger ledger = self.ledger
        cdef Sequence sequence = ledger.sequence
        cdef bytes string = row[STRING]
        cdef Py_ssize_t n_words = words_for(ledger.n_bits)
        if len(string) != 8 * n_words:
            raise ValueError("the checkpoint is damaged: a string has the wrong length")
        cdef Trial trial = new_trial(<word*><char*>string, ledger.n_bits)
        trial.bits[n_words - 1] &= last_word_mask(ledger.n_bits)
        trial.fingerprint()
        self.read(row)
        cdef Trial proposed = sequence.pending.get(trial.key)
        if proposed is not None and not proposed.done:
            sequence.ready.remove(proposed)
            ledger.n_out += 1
            return ledger.record(proposed, self.answer.reals, self.answer.size)
        ledger.evaluations += 1
        sequence.standings.judged += 1
        if proposed is not None:
            return 0
        if sequence.screen is not None:
            sequence.screen.run([trial], ledger.n_bits, sequence.outputs)
        sequence.outputs.fill(trial, self.answer.reals, self.answer.size)
        trial.origin, trial.done = MIGRANT, True
        return sequence.immigrate(trial)
