"""The base of compiled objectives, which the engine calls on packed strings."""

from libc.math cimport NAN

import numpy as np

from bism.constrained import Constrained
from bism.strings import pack_strings


cdef class Objective:
    """Subclasses set the three sizes and override `evaluate`."""

    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil:
        outputs[0] = NAN

    def __call__(self, strings):
        """Evaluates one string or a (k, n_bits) array, as a user's function would."""
        strings = np.asarray(strings)
        cdef const word[:, ::1] packed = pack_strings(strings, "strings", self.n_bits)
        table = np.empty((packed.shape[0], max(1, self.n_objectives + self.n_constraints)))
        cdef double[:, ::1] outputs = table
        cdef Py_ssize_t row
        with nogil:
            for row in range(packed.shape[0]):
                self.evaluate(&packed[row, 0], &outputs[row, 0])
        rows = 0 if strings.ndim == 1 else slice(None)
        values = table[rows, 0] if self.n_objectives == 1 else table[rows, :self.n_objectives]
        if self.n_constraints:
            return Constrained(values, table[rows, self.n_objectives:])
        return values
