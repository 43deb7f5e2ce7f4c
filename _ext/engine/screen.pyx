"""Calls the user's cheap constraints."""

cimport cython

from bism._ext.engine.outputs cimport numbers, table
from bism._ext.engine.trial cimport Trial, strings_of
from bism._ext.interrupt cimport poll
from bism._ext.vector cimport Vector


@cython.final
cdef class Screen:
    def __init__(self, constraints, bint vectorized, dtype):
        self.constraints, self.vectorized, self.dtype = constraints, vectorized, dtype

    cdef int run(self, list trials, Py_ssize_t n_bits, Outputs outputs) except -1:
        """Gives each trial its constraints' values, and so its violation."""
        cdef const double[:, ::1] rows
        cdef Vector values
        cdef Py_ssize_t row
        if not trials:
            return 0
        strings = strings_of(trials, n_bits, self.dtype)
        if self.vectorized:
            rows = table(self.constraints(strings), len(trials), "constraints")
            for row in range(len(trials)):
                outputs.fill_cheap(<Trial>trials[row], &rows[row, 0], rows.shape[1])
            return 0
        for row in range(len(trials)):
            poll()
            try:
                values = numbers(self.constraints(strings[row]), "constraints")
            except Exception as error:
                error.add_note(f"while computing the constraints of the string {trials[row]}")
                raise
            outputs.fill_cheap(<Trial>trials[row], values.reals, values.size)
        return 0
