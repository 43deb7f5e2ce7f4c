"""The outputs of every string seen, by fingerprint, within a bound on memory."""

cimport cython
from libc.string cimport memcpy

from bism._ext.core.vector cimport word_vector

# A slot is the fingerprint, a word of counts that is 0 only when empty, then the outputs.
cdef enum:
    COUNTS = 2
    OUTPUTS = 3
    FIRST_SLOTS = 256


@cython.final
cdef class Cache:
    """An open-addressed table that starts again from empty when it would pass `max_bytes`."""

    def __init__(self, Py_ssize_t max_bytes):
        self.max_bytes = max_bytes
        self.rebuild(FIRST_SLOTS, OUTPUTS + 1)

    cdef word* find(self, word key, word check) noexcept:
        """The string's slot, or the empty one where it belongs."""
        cdef Py_ssize_t index = key & (self.n_slots - 1)
        cdef word* slot = self.table.words + index * self.stride
        while slot[COUNTS] and (slot[0] != key or slot[1] != check):
            index = (index + 1) & (self.n_slots - 1)
            slot = self.table.words + index * self.stride
        return slot

    cdef bint holds(self, Trial trial) noexcept:
        return self.find(trial.key, trial.check)[COUNTS] != 0

    cdef bint recall(self, Trial trial) except -1:
        """Completes the trial if its string is known."""
        cdef word* slot = self.find(trial.key, trial.check)
        cdef word counts = slot[COUNTS]
        cdef double* outputs = <double*>(slot + OUTPUTS)
        if counts:
            trial.set_outputs(outputs, (counts >> 8) & 255, (counts >> 16) & 0xFFFF, counts >> 32)
            trial.done = trial.repeated = True
        return counts != 0

    cdef int store(self, Trial trial) except -1:
        cdef Py_ssize_t stride = max(self.stride, OUTPUTS + trial.n_outputs)
        # Most strings are new, and a miss is several times slower at 3/4 full than at 1/2.
        cdef Py_ssize_t quarters = 2 if 16 * self.n_slots * stride <= self.max_bytes else 3
        cdef Py_ssize_t n_slots = self.n_slots << (4 * self.count >= quarters * self.n_slots)
        if n_slots != self.n_slots or stride != self.stride:
            if 8 * n_slots * stride > self.max_bytes:
                self.count, n_slots = 0, FIRST_SLOTS
            self.rebuild(n_slots, stride)
        cdef word* slot = self.find(trial.key, trial.check)
        self.count += slot[COUNTS] == 0
        slot[0], slot[1] = trial.key, trial.check
        slot[COUNTS] = (
            1 | trial.n_cheap << 8 | <word>trial.n_objectives << 16 | <word>trial.n_outputs << 32
        )
        memcpy(slot + OUTPUTS, trial.outputs, 8 * trial.n_outputs)
        return 0

    cdef int rebuild(self, Py_ssize_t n_slots, Py_ssize_t stride) except -1:
        cdef Vector old = self.table
        cdef Py_ssize_t index, old_stride = self.stride, old_slots = self.n_slots
        cdef word* slot
        self.table = word_vector(n_slots * stride)
        self.n_slots, self.stride = n_slots, stride
        for index in range(old_slots if self.count else 0):
            slot = old.words + index * old_stride
            if slot[COUNTS]:
                memcpy(self.find(slot[0], slot[1]), slot, 8 * old_stride)
        return 0
