"""What the engine asks of a method, and its form for methods that work by generations."""

cimport cython
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.string cimport memcpy

from bism._ext.core.bits cimport word, words_for
from bism._ext.engine.trial cimport trials_from

import numpy as np

cdef enum:
    MOST_WAITING_MIGRANTS = 100000


cdef class Search:
    cdef list propose(self):
        raise NotImplementedError

    cdef int absorb(self, Trial trial) except -1:
        raise NotImplementedError

    cdef int welcome(self, Trial trial) except -1:
        raise NotImplementedError

    cdef int turn_noisy(self) except -1:
        return 0


@cython.final
cdef class Generations(Search):
    """Calls `breed(children, migrants)` when a whole generation is known.

    Each argument is packed strings, objectives and violations. It returns packed strings or None.
    """

    cdef object breed
    cdef list children, migrants
    cdef Py_ssize_t awaited, n_objectives

    def __init__(self, Variables variables not None, breed):
        self.variables, self.n_bits = variables, variables.n_bits
        self.breed, self.window = breed, PY_SSIZE_T_MAX
        self.children, self.migrants, self.n_objectives = [], [], 1

    cdef list propose(self):
        if self.awaited:
            return None
        strings = self.breed(self.arrays(self.children), self.arrays(self.migrants))
        self.finished = strings is None
        self.children = [] if self.finished else trials_from(strings, self.n_bits)
        self.migrants, self.awaited = [], len(self.children)
        return self.children

    cdef int absorb(self, Trial trial) except -1:
        self.awaited -= 1
        self.n_objectives = max(self.n_objectives, trial.n_objectives)
        return 0

    cdef int welcome(self, Trial trial) except -1:
        if len(self.migrants) >= MOST_WAITING_MIGRANTS:
            del self.migrants[:MOST_WAITING_MIGRANTS // 2]
        self.migrants.append(trial)
        self.n_objectives = max(self.n_objectives, trial.n_objectives)
        return 0

    def of_variables(self, blocks):
        """Blocks of bits as blocks of variables. Each variable goes where its first bit is."""
        cdef Variables variables = self.variables
        cdef Py_ssize_t bit
        named = [
            [variables.owner(bit) for bit in block if variables.offset(variables.owner(bit)) == bit]
            for block in blocks
        ]
        return [block for block in named if block]

    cdef tuple arrays(self, list trials):
        cdef Py_ssize_t row = 0, n_words = words_for(self.n_bits)
        cdef Trial trial
        arrays = (
            np.empty((len(trials), n_words), np.uint64),
            np.full((len(trials), self.n_objectives), -np.inf),
            np.empty(len(trials)),
        )
        if not trials:
            return arrays
        cdef word[:, ::1] strings = arrays[0]
        cdef double[:, ::1] fitness = arrays[1]
        cdef double[::1] violation = arrays[2]
        for trial in trials:
            memcpy(&strings[row, 0], trial.bits, 8 * n_words)
            memcpy(&fitness[row, 0], trial.objectives(), 8 * trial.n_objectives)
            violation[row] = trial.violation
            row += 1
        return arrays
