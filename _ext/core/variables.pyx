"""How variables lie in a packed string: each holds its value's index, in as few bits as will do."""

cimport cython
from libc.math cimport INFINITY, ldexp
from libc.stdint cimport int64_t
from libc.string cimport memset

from bism._ext.core.bits cimport flip_bit, lowest_one, mix, words_for
from bism._ext.core.vector cimport int_vector, word_vector

import numpy as np


cdef double choose(Py_ssize_t n, Py_ssize_t k) noexcept:
    cdef double ways = 0 <= k <= n
    cdef Py_ssize_t i = 0
    while i < min(k, n - k) and ways < INFINITY:
        ways = ways * (n - i) / (i + 1)
        i += 1
    return ways


cdef double ways_of(Subset subset) noexcept:
    cdef double ways = 0
    cdef int size = subset.least
    while size <= subset.most and ways < INFINITY:
        ways += choose(subset.stop - subset.start, size)
        size += 1
    return ways


@cython.final
cdef class Variables:
    """`subsets` holds (start, stop, least, most) for runs of two-valued variables."""

    def __init__(self, sizes, ordered, subsets=()):
        cdef Py_ssize_t i, index, _bit
        self.count, self.n_subsets = len(sizes), len(subsets)
        self.offsets, self.sizes = int_vector(1), word_vector(self.count)
        self.orders, self.owners, self.subsets = int_vector(), int_vector(), int_vector()
        self.subset_indices = int_vector(self.count if subsets else 0)
        self.binary = all([size == 2 for size in sizes])
        self.plain = self.binary and not subsets
        for i in range(0 if self.binary else self.count):
            self.sizes.words[i] = sizes[i]
            self.orders.push(ordered[i] and sizes[i] > 2)
            for _bit in range(max(1, int(sizes[i] - 1).bit_length())):
                self.owners.push(i)
            self.offsets.push(self.owners.size)
        self.n_bits = self.offset(self.count)
        self.n_words, self.n_points = words_for(self.n_bits), 1
        for i in range(self.subset_indices.size):
            self.subset_indices.ints[i] = -1
        for index in range(self.n_subsets):
            start, stop, least, most = subsets[index]
            if not (0 <= start < stop <= self.count and 0 <= least <= most <= stop - start):
                raise ValueError(f"{subsets[index]} is no subset of {self.count} variables")
            for number in (start, stop, least, most):
                self.subsets.push(number)
            for i in range(start, stop):
                self.subset_indices.ints[i] = index
            self.n_points *= ways_of(self.subset(index))
        for i in range(self.count):
            if self.subset_index(i) < 0:
                self.n_points *= self.size(i)

    @staticmethod
    def of_bits(Py_ssize_t n_bits):
        cdef Variables bits = Variables((), ())
        bits.count = bits.n_bits = n_bits
        bits.n_words, bits.n_points = words_for(n_bits), ldexp(1, n_bits)
        return bits

    def layout(self):
        """The sizes, ordered and subsets that make these variables."""
        cdef Py_ssize_t i
        cdef Subset subset
        sizes, ordered, subsets = [], [], []
        for i in range(self.count):
            sizes.append(self.size(i))
            ordered.append(self.ordered(i))
        for i in range(self.n_subsets):
            subset = self.subset(i)
            subsets.append((subset.start, subset.stop, subset.least, subset.most))
        return sizes, ordered, subsets

    def indices(self, const word[:, ::1] strings not None):
        """Each string's values, by their indices, as (k, count)."""
        cdef Py_ssize_t row, i
        if strings.shape[1] != self.n_words:
            raise ValueError(f"strings of {strings.shape[1]} words cannot hold {self.n_bits} bits")
        indices = np.empty((strings.shape[0], self.count), np.int64)
        cdef int64_t[:, ::1] rows = indices
        for row in range(strings.shape[0]):
            for i in range(self.count):
                rows[row, i] = self.get(&strings[row, 0], i)
        return indices

    def pack(self, const int64_t[:, :] indices not None):
        """The inverse of `indices`."""
        cdef Py_ssize_t row, i
        if indices.shape[1] != self.count:
            raise ValueError(f"there are {self.count} variables, not {indices.shape[1]}")
        strings = np.zeros((indices.shape[0], self.n_words), np.uint64)
        cdef word[:, ::1] rows = strings
        for row in range(indices.shape[0]):
            for i in range(self.count):
                if <word>indices[row, i] >= self.size(i):
                    raise ValueError(f"variable {i} has no value of index {indices[row, i]}")
                self.put(&rows[row, 0], i, indices[row, i])
        return strings

    def points_of(self, const word[:, ::1] strings not None):
        """A copy of the strings in which each is `canonical`."""
        cdef Py_ssize_t row
        if strings.shape[1] != self.n_words:
            raise ValueError(f"strings of {strings.shape[1]} words cannot hold {self.n_bits} bits")
        points = np.array(strings)
        cdef word[:, ::1] rows = points
        for row in range(rows.shape[0]):
            self.canonical(&rows[row, 0])
        return points

    def point(self, word index):
        """The `nth` point, packed, for an index below `n_points` and 2^53."""
        string = np.zeros(self.n_words, np.uint64)
        cdef word[::1] words = string
        self.nth(index, &words[0])
        return string

    cdef void put(self, word* string, Py_ssize_t i, word value) noexcept:
        cdef Py_ssize_t first = self.offset(i)
        cdef word change = self.get(string, i) ^ value
        string[first >> 6] ^= change << (first & 63)
        if first & 63 and change >> (64 - (first & 63)):
            string[(first >> 6) + 1] ^= change >> (64 - (first & 63))

    cdef word other(self, Py_ssize_t i, word value, Random random) noexcept:
        """Any other value, or along an ordered variable a step of 1, 2, 4, ... either way."""
        cdef word step, last = self.size(i) - 1
        if last < 2:
            return last - value
        if not self.ordered(i):
            return (value + 1 + random.bits() % last) % (last + 1)
        step = <word>1 << random.below(self.offset(i + 1) - self.offset(i))
        if value == last or (value and random.below(2)):
            return value - min(step, value)
        return min(value + step, last)

    cdef void vary(self, word* string, Py_ssize_t i, Random random) noexcept:
        self.put(string, i, self.other(i, self.get(string, i), random))

    cdef int differing(self, const word* a, const word* b, Vector found) except -1:
        """Fills `found` with the variables in which two strings differ, in order."""
        cdef Py_ssize_t w, i
        cdef word rest
        found.size = 0
        for w in range(self.n_words):
            rest = a[w] ^ b[w]
            while rest:
                i = self.owner(64 * w + lowest_one(rest))
                rest &= rest - 1
                if not found.size or found.ints[found.size - 1] != i:
                    found.push(i)
        return 0

    cdef void draw(self, word* string, Random random) noexcept:
        """Uniform, but a subset has the allowed size that is nearest to that of a uniform mask."""
        cdef Py_ssize_t i
        random.fill(string, self.n_bits)
        for i in range(0 if self.binary else self.count):
            if self.get(string, i) >= self.size(i):
                self.put(string, i, random.bits() % self.size(i))
        for i in range(self.n_subsets):
            self.resize(string, self.subset(i), random.bits())

    cdef void canonical(self, word* string) noexcept:
        """Turns any string into a point, and leaves a point as it is."""
        cdef Py_ssize_t i
        cdef word value, seed = 0
        for i in range(0 if self.binary else self.count):
            value = self.get(string, i)
            if value >= self.size(i):  # a reflection keeps neighbouring codes neighbours
                self.put(string, i, 2 * self.size(i) - 1 - value)
        for i in range(self.n_words if self.n_subsets else 0):
            seed = mix(seed ^ string[i])
        for i in range(self.n_subsets):
            self.resize(string, self.subset(i), seed)

    cdef int chosen(self, const word* string, Subset subset) noexcept:
        cdef Py_ssize_t bit, first = self.offset(subset.start)
        cdef int size = 0
        for bit in range(first, first + subset.stop - subset.start):
            size += get_bit(string, bit)
        return size

    cdef void resize(self, word* string, Subset subset, word seed) noexcept:
        """Adds or drops items, picked by the seed, until the size is allowed."""
        cdef int size = self.chosen(string, subset)
        cdef Py_ssize_t bit
        while not subset.least <= size <= subset.most:
            seed += 0x9E3779B97F4A7C15ULL
            bit = self.offset(subset.start) + mix(seed) % <word>(subset.stop - subset.start)
            if get_bit(string, bit) == (size > subset.most):
                size += -1 if size > subset.most else 1
                flip_bit(string, bit)

    cdef void nth(self, word index, word* string) noexcept:
        """Each index below `n_points` gives another point."""
        cdef Py_ssize_t i, k, size
        cdef word rank, ways
        cdef Subset subset
        memset(string, 0, 8 * self.n_words)
        for i in range(self.count):
            if self.subset_index(i) < 0:
                self.put(string, i, index % self.size(i))
                index //= self.size(i)
        for k in range(self.n_subsets):
            subset = self.subset(k)
            ways, size = <word>ways_of(subset), subset.least
            rank, index = index % ways, index // ways
            while rank >= choose(subset.stop - subset.start, size):
                rank -= <word>choose(subset.stop - subset.start, size)
                size += 1
            for i in reversed(range(subset.stop - subset.start)):
                if size and rank >= choose(i, size):
                    rank -= <word>choose(i, size)
                    size -= 1
                    self.put(string, subset.start + i, 1)

    cdef word level_value(self, Py_ssize_t i, Py_ssize_t level) noexcept:
        if <word>self.n_levels(i) == self.size(i):
            return level
        cdef word last = self.size(i) - 1, steps = self.n_levels(i) - 1
        return last // steps * level + (last % steps * level + steps // 2) // steps

    cdef Py_ssize_t nearest_level(self, Py_ssize_t i, word value) noexcept:
        if <word>self.n_levels(i) == self.size(i):
            return value
        return <Py_ssize_t>(<double>value * (self.n_levels(i) - 1) / (self.size(i) - 1) + 0.5)
