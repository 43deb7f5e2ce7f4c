"""A diagonal Kalman filter for what a 1 at each bit adds to each output."""

cimport cython
from libc.math cimport isfinite

from bism._ext.core.vector cimport real_vector


@cython.final
cdef class Kalman:
    """`drift` is added to a bit's doubt at each update, and `noise` is that of a measurement."""

    def __init__(self, Py_ssize_t n_bits, double first_doubt, double drift, double noise):
        self.n_bits, self.first_doubt, self.drift, self.noise = n_bits, first_doubt, drift, noise
        self.means, self.doubts = real_vector(), real_vector()

    cdef int widen(self, Py_ssize_t n_outputs) except -1:
        self.n_outputs = max(self.n_outputs, n_outputs)
        self.means.resize(self.n_outputs * self.n_bits)
        while self.doubts.size < self.means.size:
            self.doubts.push_real(self.first_doubt)
        return 0

    cdef void update(self, Py_ssize_t output, Trial base, Vector flips, double change) noexcept:
        """Shares the surprise in a move's change among its bits, by their doubts."""
        cdef double* means = self.means.reals + output * self.n_bits
        cdef double* doubts = self.doubts.reals + output * self.n_bits
        cdef double share, total = self.noise
        cdef Py_ssize_t i, bit
        for i in range(flips.size):
            change -= direction(base, flips.ints[i]) * means[flips.ints[i]]
            total += doubts[flips.ints[i]]
        for i in range(flips.size if isfinite(change) else 0):
            bit = flips.ints[i]
            share = doubts[bit] / total
            means[bit] += direction(base, bit) * share * change
            doubts[bit] = self.drift + (1 - share) * doubts[bit]
