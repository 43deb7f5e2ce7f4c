"""Calls the user's cheap constraints."""

cimport cython
from libc.math cimport INFINITY, isnan

from bism._ext.core.interrupt cimport poll
from bism._ext.core.vector cimport Vector, real_vector
from bism._ext.engine.outputs cimport numbers, table

import numpy as np

from bism._ext.core import interrupt

cdef enum:
    BATCH_BYTES = 1 << 24  # of unpacked strings

cdef object untimed = interrupt.untimed


@cython.final
cdef class Screen:
    """`constraints` is a function or a tuple of them, whose margins are joined."""

    def __init__(self, constraints, bint vectorized, Points points not None):
        self.functions = constraints if isinstance(constraints, tuple) else (constraints,)
        self.vectorized, self.points = vectorized, points

    cdef int run(self, list trials, Outputs outputs) except -1:
        """Gives each trial its constraints' values, and so its violation."""
        cdef Py_ssize_t start = 0, size = BATCH_BYTES // self.points.n_bits
        try:
            while start < len(trials):
                poll()
                if self.vectorized:
                    self.run_batch(trials[start:start + size], outputs)
                else:
                    self.run_one(trials[start], outputs)
                start += size if self.vectorized else 1
        except SystemExit as stop:
            raise interrupt.exit_error(stop, "the constraints")
        return 0

    cdef int run_one(self, Trial trial, Outputs outputs) except -1:
        cdef Vector more, margins = None
        cdef Py_ssize_t i
        try:
            for function in self.functions:
                more = numbers(untimed(function, self.points.one(trial)), "constraints")
                if margins is None:
                    margins = more
                else:
                    for i in range(more.size):
                        margins.push_real(more.reals[i])
        except Exception as error:
            error.add_note(f"while computing the constraints of {self.points.describe(trial)}")
            raise
        return give(trial, margins.reals, margins.size, outputs)

    cdef int run_batch(self, list trials, Outputs outputs) except -1:
        cdef Py_ssize_t row
        tables = [
            table(untimed(function, self.points.batch(trials)), len(trials), "constraints")
            for function in self.functions
        ]
        cdef const double[:, ::1] rows = tables[0] if len(tables) == 1 else np.hstack(tables)
        for row in range(len(trials)):
            give(<Trial>trials[row], &rows[row, 0], rows.shape[1], outputs)
        return 0


cdef int give(Trial trial, const double* margins, Py_ssize_t size, Outputs outputs) except -1:
    cdef Py_ssize_t i
    if trial.probing:
        trial.margins = real_vector(size)
        for i in range(size):
            trial.margins.reals[i] = -INFINITY if isnan(margins[i]) else margins[i]
    return outputs.fill_cheap(trial, margins, size)
