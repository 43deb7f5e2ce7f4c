"""Calls the user's cheap constraints."""

cimport cython

from bism._ext.engine.outputs cimport numbers, table
from bism._ext.engine.trial cimport Trial, strings_of
from bism._ext.core.interrupt cimport poll
from bism._ext.core.vector cimport Vector

from bism._ext.core.interrupt import untimed

cdef enum:
    BATCH_BYTES = 1 << 24  # of unpacked strings


@cython.final
cdef class Screen:
    def __init__(self, constraints, bint vectorized, dtype):
        self.constraints, self.vectorized, self.dtype = constraints, vectorized, dtype

    cdef int run(self, list trials, Py_ssize_t n_bits, Outputs outputs) except -1:
        """Gives each trial its constraints' values, and so its violation."""
        cdef Py_ssize_t start = 0, size = BATCH_BYTES // n_bits
        while start < len(trials):
            self.run_batch(trials[start:start + size], n_bits, outputs)
            start += size
        return 0

    cdef int run_batch(self, list trials, Py_ssize_t n_bits, Outputs outputs) except -1:
        cdef const double[:, ::1] rows
        cdef Vector values
        cdef Py_ssize_t row
        strings = strings_of(trials, n_bits, self.dtype)
        if self.vectorized:
            poll()
            rows = table(untimed(self.constraints, strings), len(trials), "constraints")
            for row in range(len(trials)):
                outputs.fill_cheap(<Trial>trials[row], &rows[row, 0], rows.shape[1])
            return 0
        for row in range(len(trials)):
            poll()
            try:
                values = numbers(untimed(self.constraints, strings[row]), "constraints")
            except Exception as error:
                error.add_note(f"while computing the constraints of the string {trials[row]}")
                raise
            outputs.fill_cheap(<Trial>trials[row], values.reals, values.size)
        return 0
