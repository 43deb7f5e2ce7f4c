"""What a checkpoint does not hold yet, as its rows.

An evaluation is [id, stage, proposal, packed string, objectives..., costly constraints...], in
the user's own signs. A failed one has no outputs. An event is anything else that a replay needs.
"""

cimport cython

from collections import namedtuple

# `after` counts the evaluations before it, and `moment` the steps of the sequence.
Event = namedtuple("Event", "id stage after moment kind number x answer cause", module=__name__)


@cython.final
cdef class Unsaved:
    def __init__(self, Py_ssize_t stage, Py_ssize_t n_events):
        self.stage, self.n_events, self.evaluations, self.events = stage, n_events, [], []

    cdef int add_evaluation(self, Py_ssize_t number, Trial trial, Outputs outputs) except -1:
        # sqlite3 binds a bytearray directly, but first looks for adapters for bytes.
        row = [number, self.stage, trial.serial, bytearray(trial.packed)]
        self.evaluations.append(row + answer_of(trial, outputs))
        return 0

    cdef int add_event(self, event) except -1:
        self.n_events += 1
        self.events.append(event._replace(id=self.n_events, stage=self.stage))
        return 0


cdef list answer_of(Trial trial, Outputs outputs):
    cdef Py_ssize_t i
    return [
        trial.objectives()[i] * (outputs.sign(i) if i < trial.n_objectives else 1)
        for i in range(trial.n_outputs - trial.n_cheap)
    ]
