cimport cython

from bism._ext.core.bits cimport get_bit, word
from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector

cdef enum:
    MOST_ORDERED_LEVELS = 16  # a model sees a longer range at this many evenly spaced values

# The two-valued variables from `start` up to `stop`, of which `least` to `most` are 1.
ctypedef struct Subset:
    int start, stop, least, most


@cython.final
cdef class Variables:
    cdef readonly Py_ssize_t n_bits, n_words, count, n_subsets
    cdef readonly double n_points  # exact below 2^53, and infinite past the floats' range
    cdef readonly bint binary  # every variable has two values, so variable i is bit i
    cdef readonly bint plain  # binary with no subsets, so every string is a point
    # The first four are empty when `binary`.
    cdef Vector offsets, sizes, orders, owners
    cdef Vector subsets, subset_indices

    cdef void put(self, word* string, Py_ssize_t i, word value) noexcept
    cdef word other(self, Py_ssize_t i, word value, Random random) noexcept
    cdef void vary(self, word* string, Py_ssize_t i, Random random) noexcept
    cdef int differing(self, const word* a, const word* b, Vector found) except -1
    cdef void draw(self, word* string, Random random) noexcept
    cdef void canonical(self, word* string) noexcept
    cdef void nth(self, word index, word* string) noexcept
    cdef int chosen(self, const word* string, Subset subset) noexcept
    cdef void resize(self, word* string, Subset subset, word seed) noexcept
    cdef word level_value(self, Py_ssize_t i, Py_ssize_t level) noexcept
    cdef Py_ssize_t nearest_level(self, Py_ssize_t i, word value) noexcept

    cdef inline word size(self, Py_ssize_t i) noexcept:
        return 2 if self.binary else self.sizes.words[i]

    cdef inline bint ordered(self, Py_ssize_t i) noexcept:
        """Two values count as unordered."""
        return not self.binary and self.orders.ints[i]

    cdef inline Py_ssize_t offset(self, Py_ssize_t i) noexcept:
        """Its first bit. It ends at `offset(i + 1)`."""
        return i if self.binary else self.offsets.ints[i]

    cdef inline Py_ssize_t owner(self, Py_ssize_t bit) noexcept:
        return bit if self.binary else self.owners.ints[bit]

    cdef inline word get(self, const word* string, Py_ssize_t i) noexcept:
        if self.binary:
            return get_bit(string, i)
        cdef int first = self.offsets.ints[i], width = self.offsets.ints[i + 1] - first
        cdef word value = string[first >> 6] >> (first & 63)
        if (first & 63) + width > 64:
            value |= string[(first >> 6) + 1] << (64 - (first & 63))
        return value & ((<word>1 << width) - 1)

    cdef inline Py_ssize_t n_levels(self, Py_ssize_t i) noexcept:
        """How many of its values a model tells apart."""
        if self.ordered(i) and self.size(i) > MOST_ORDERED_LEVELS:
            return MOST_ORDERED_LEVELS
        return self.size(i)

    cdef inline Py_ssize_t subset_index(self, Py_ssize_t i) noexcept:
        """Of the subset that holds the variable, or -1."""
        return self.subset_indices.ints[i] if self.n_subsets else -1

    cdef inline Subset subset(self, Py_ssize_t index) noexcept:
        return (<Subset*>self.subsets.ints)[index]
