"""A diagonal Kalman filter for what each item, such as a 1 at one bit, adds to each output."""

cimport cython
from libc.math cimport isfinite

from bism._ext.core.vector cimport real_vector


@cython.final
cdef class Kalman:
    """`drift` is added to an item's doubt at each update, and `noise` is that of a measurement."""

    def __init__(self, Py_ssize_t n_items, double first_doubt, double drift, double noise):
        self.n_items, self.first_doubt = n_items, first_doubt
        self.drift, self.noise = drift, noise
        self.means, self.doubts = real_vector(), real_vector()

    cdef int widen(self, Py_ssize_t n_outputs) except -1:
        self.n_outputs = max(self.n_outputs, n_outputs)
        self.means.resize(self.n_outputs * self.n_items)
        while self.doubts.size < self.means.size:
            self.doubts.push_real(self.first_doubt)
        return 0

    cdef void update(self, Py_ssize_t output, Vector items, double change) noexcept:
        """Shares a move's surprise among its items, by their doubts. ~i means that i was lost."""
        cdef double* means = self.means.reals + output * self.n_items
        cdef double* doubts = self.doubts.reals + output * self.n_items
        cdef double share, total = self.noise
        cdef Py_ssize_t i, item
        for i in range(items.size):
            item = max(items.ints[i], ~items.ints[i])
            change -= means[item] if items.ints[i] >= 0 else -means[item]
            total += doubts[item]
        for i in range(items.size if isfinite(change) else 0):
            item = max(items.ints[i], ~items.ints[i])
            share = doubts[item] / total
            means[item] += share * (change if items.ints[i] >= 0 else -change)
            doubts[item] = self.drift + (1 - share) * doubts[item]


cdef Vector signed_flips(Trial base, Vector flips):
    """The items of a move on bits."""
    cdef Vector items = flips.copy()
    cdef Py_ssize_t i
    for i in range(items.size):
        if get_bit(base.bits, items.ints[i]):
            items.ints[i] = ~items.ints[i]
    return items
