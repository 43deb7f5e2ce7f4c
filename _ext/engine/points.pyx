"""Between trials and what the user sees, through the space."""

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from bism._ext.core.bits cimport pack_row, word, words_for
from bism._ext.engine.trial cimport new_trial, trials_from
from bism._ext.spaces.arrays cimport (
    PyArray_DIM, PyArray_NDIM, PyArray_STRIDE, PyArrayObject, _import_array, data_of, is_bool_array
)

import numpy as np

_import_array()

cdef object empty = np.empty
cdef object WORD = np.dtype(np.uint64)


@cython.final
cdef class Points:
    def __init__(self, space, dtype):
        self.space, self.dtype, self.decoder = space, dtype, space.decoder(dtype)
        self.n_bits, self.is_bits = space.n_bits, space.is_bits

    def __reduce__(self):
        return Points, (self.space, self.dtype)

    cdef object one(self, Trial trial):
        return self.decoder.point(trial.bits)

    cdef object each(self, list trials):
        """As `ask` gives them."""
        if not self.is_bits:
            return [self.one(trial) for trial in trials]
        return self.batch(trials)

    cdef object batch(self, list trials):
        """As a vectorized function gets them."""
        if self.is_bits and len(trials) == 1:  # the costliest case, for each string
            return self.one(trials[0])[None]
        return self.space.batch(self.packed(trials), self.dtype)

    cdef str describe(self, Trial trial):
        return self.space.describe(self.packed([trial]))

    cdef tuple trials(self, object points):
        """New trials of told points, and whether it was one point rather than a list."""
        cdef PyArrayObject* array = <PyArrayObject*>points
        cdef Trial trial
        cdef int last
        if self.is_bits and is_bool_array(points):  # again one string is the costliest case
            last = PyArray_NDIM(array) - 1
            if (
                (last == 0 or last == 1 and PyArray_DIM(array, 0) == 1)
                and PyArray_DIM(array, last) == self.n_bits and PyArray_STRIDE(array, last) == 1
            ):
                trial = new_trial(NULL, self.n_bits)
                if pack_row(<uint8_t*>data_of(points), self.n_bits, trial.bits):
                    return [trial], last == 0
        strings, alone = self.space.encode(points, "strings" if self.is_bits else "points")
        return trials_from(strings, self.n_bits), alone

    cdef object packed(self, list trials):
        cdef Py_ssize_t n_words = words_for(self.n_bits)
        packed = empty((len(trials), n_words), WORD)
        cdef word* row = <word*>data_of(packed)
        for trial in trials:
            memcpy(row, (<Trial>trial).bits, 8 * n_words)
            row += n_words
        return packed
