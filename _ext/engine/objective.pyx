"""The base of compiled objectives, which the engine calls on packed strings."""

from libc.math cimport NAN
from libc.stdint cimport uint8_t

from bism._ext.core.bits cimport pack_row, words_for
from bism._ext.core.vector cimport Vector, word_vector
from bism._ext.spaces.arrays cimport _import_array, data_of, is_bool_row

import numpy as np

from bism.constrained import Constrained
from bism.strings import pack_strings

_import_array()

cdef object float64 = np.float64


cdef class Objective:
    """Subclasses set the three sizes and override `evaluate`."""

    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil:
        outputs[0] = NAN

    def __call__(self, strings):
        """Evaluates one string or a (k, n_bits) array, as a user's function would."""
        cdef Vector words
        cdef double value
        if self.n_objectives + self.n_constraints == 1 and is_bool_row(strings, 1, self.n_bits):
            words = word_vector(words_for(self.n_bits))
            if pack_row(<uint8_t*>data_of(strings), self.n_bits, words.words):
                self.evaluate(words.words, &value)
                return float64(value)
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
