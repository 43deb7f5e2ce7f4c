"""One random stream for Python and Cython: a numpy Generator, read through its capsule."""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport sqrt

from bism._ext.core.bits cimport last_word_mask, words_for

import numpy as np


@cython.final
cdef class Random:
    """Draws take no lock, so only one thread may use the generator at a time."""

    def __cinit__(self, generator):
        self.generator = generator
        self.source = <bitgen_t*>PyCapsule_GetPointer(
            generator.bit_generator.capsule, "BitGenerator"
        )

    def __reduce__(self):
        return Random, (self.generator,)

    def strings(self, Py_ssize_t count, Py_ssize_t n_bits):
        """`count` uniform packed strings."""
        packed = np.empty((count, words_for(n_bits)), np.uint64)
        cdef word[:, ::1] rows = packed
        cdef Py_ssize_t row
        for row in range(count):
            self.fill(&rows[row, 0], n_bits)
        return packed

    cdef void fill(self, word* string, Py_ssize_t n_bits) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(words_for(n_bits)):
            string[i] = self.bits()
        if n_bits:
            string[words_for(n_bits) - 1] &= last_word_mask(n_bits)

    cdef void shuffle(self, int* items, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i, other
        for i in range(1, count):
            other = self.below(i + 1)
            items[i], items[other] = items[other], items[i]

    cdef Py_ssize_t heavy_tailed(self, Py_ssize_t most) noexcept nogil:
        """An integer k in [1, most], with a probability that falls about as k^-1.5."""
        cdef double root = 1 - self.uniform() * (1 - 1 / sqrt(most + 1))
        return min(most, <Py_ssize_t>(1 / (root * root)))
