"""The papers' test functions, evaluated on up to 64 bits at a time."""

cimport cython

from bism._ext.core.bits cimport count_ones, get_bit, lowest_one, word, words_for
from bism._ext.engine.objective cimport Objective

import numpy as np

from bism.strings import pack_strings

cdef enum:
    MIXED = 2  # a subtree that reads as neither 0 nor 1


cdef inline word low_bits(Py_ssize_t count) noexcept nogil:
    return ~(<word>0) >> (64 - count)


cdef inline word extract(const word* string, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
    cdef word bits = string[start >> 6] >> (start & 63)
    if (start & 63) + count > 64:
        bits |= string[(start >> 6) + 1] << (-start & 63)
    return bits & low_bits(count)


cdef word every(Py_ssize_t stride) noexcept:
    """A word with a one at each multiple of `stride`."""
    cdef word marks = 0
    cdef Py_ssize_t position = 0
    while position < 64:
        marks |= (<word>1) << position
        position += stride
    return marks


cdef void require(bint condition) except *:
    if not condition:
        raise ValueError("the sizes do not fit this function")


cdef class Scrambled(Objective):
    """A function of `string[order] ^ flips`."""

    cdef const int[::1] order
    cdef const word[::1] flips
    cdef bint in_order
    cdef tuple arguments

    def __cinit__(self, *arguments):
        self.arguments = arguments

    def __init__(self, order, flips, /):
        self.n_bits, self.n_objectives = len(order), 1
        self.flips = pack_strings(flips, "flips", self.n_bits)[0]
        positions = np.array(order, np.intc)
        require(0 <= positions.min() and positions.max() < self.n_bits)
        self.order = positions
        self.in_order = np.array_equal(positions, np.arange(self.n_bits))

    def __reduce__(self):
        return type(self), self.arguments

    @cython.final
    cdef inline word window(
        self, const word* string, Py_ssize_t start, Py_ssize_t count
    ) noexcept nogil:
        """From 1 to 64 adjacent bits of the unscrambled string."""
        cdef const int* order = &self.order[start]
        cdef word bits = 0
        cdef Py_ssize_t i
        if self.in_order:
            bits = extract(string, start, count)
        else:
            for i in range(count - 1, -1, -1):
                bits = 2 * bits + get_bit(string, order[i])
        return bits ^ extract(&self.flips[0], start, count)


@cython.final
cdef class OneMax(Scrambled):
    """The number of ones and, as a second objective, of zeros."""

    cdef const word[::1] flips_in_place

    def __init__(self, order, flips, bint with_zeros, /):
        super().__init__(order, flips)
        self.n_objectives = 1 + with_zeros
        in_place = np.asarray(flips)[np.argsort(order)]
        self.flips_in_place = pack_strings(in_place, "flips", self.n_bits)[0]

    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil:
        cdef Py_ssize_t i, ones = 0
        for i in range(words_for(self.n_bits)):
            ones += count_ones(string[i] ^ self.flips_in_place[i])
        outputs[0] = ones
        if self.n_objectives == 2:
            outputs[1] = self.n_bits - ones


@cython.final
cdef class LeadingOnes(Scrambled):
    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil:
        cdef Py_ssize_t length = 0, run = 64
        while run == 64 and length < self.n_bits:
            run = lowest_one(~self.window(string, length, min(64, self.n_bits - length)))
            length += run
        outputs[0] = length


@cython.final
cdef class Traps(Scrambled):
    """The sum of `scores[ones in the block] / divisor` over blocks of `len(scores) - 1` bits.

    With `mirrored`, the second objective is the same function of the complement.
    """

    cdef const int[::1] scores
    cdef Py_ssize_t size, span
    cdef word block_starts
    cdef double divisor

    def __init__(self, order, flips, scores, double divisor, bint mirrored, /):
        super().__init__(order, flips)
        self.n_objectives = 1 + mirrored
        self.scores, self.size, self.divisor = np.array(scores, np.intc), len(scores) - 1, divisor
        require(1 <= self.size < 64 and self.n_bits % self.size == 0)
        self.span = 64 - 64 % self.size
        self.block_starts = every(self.size)

    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil:
        cdef Py_ssize_t start = 0, size = self.size, total = 0, mirror = 0, count, ones, i
        cdef word bits, counts
        while start < self.n_bits:
            count = min(self.span, self.n_bits - start)
            bits = self.window(string, start, count)
            counts = 0  # each block's field gathers its number of ones
            for i in range(size):
                counts += (bits >> i) & self.block_starts
            start += count
            while count:
                ones = counts & low_bits(size)
                total += self.scores[ones]
                mirror += self.scores[size - ones]
                counts >>= size
                count -= size
        outputs[0] = total / self.divisor
        if self.n_objectives == 2:
            outputs[1] = mirror / self.divisor


cdef word[6] PAIR_STARTS = [every(2), every(4), every(8), every(16), every(32), every(64)]


@cython.final
cdef class HIFF(Scrambled):
    def __init__(self, order, flips, /):
        super().__init__(order, flips)
        require(self.n_bits & (self.n_bits - 1) == 0)

    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil:
        cdef Py_ssize_t total = self.n_bits
        self.subtree(string, 0, self.n_bits, &total)
        outputs[0] = total

    cdef int subtree(
        self, const word* string, Py_ssize_t start, Py_ssize_t size, Py_ssize_t* total
    ) noexcept nogil:
        """Adds the scores of a subtree's blocks to `total`, and returns what it reads as."""
        cdef int left, level = 0
        if size > 64:
            left = self.subtree(string, start, size // 2, total)
            if self.subtree(string, start + size // 2, size // 2, total) != left or left == MIXED:
                return MIXED
            total[0] += size
            return left
        cdef word ones = self.window(string, start, size), zeros = ~ones & low_bits(size)
        while 1 << level < size and ones | zeros:
            ones &= (ones >> (1 << level)) & PAIR_STARTS[level]
            zeros &= (zeros >> (1 << level)) & PAIR_STARTS[level]
            level += 1
            total[0] += count_ones(ones | zeros) << level
        return 1 if ones else 0 if zeros else MIXED


cdef word[3] TRIPLE_STARTS = [every(3), every(9), every(27)]


cdef struct Tally:
    Py_ssize_t high  # the summed sizes of nodes with three ones
    Py_ssize_t low  # the sum of size * (2 - ones) over the other nodes that score


cdef inline word all_three(word marks, Py_ssize_t step) noexcept nogil:
    return marks & (marks >> step) & (marks >> 2 * step)


cdef inline void score_triples(
    word* ones, word* zeros, word starts, Py_ssize_t step, Py_ssize_t size, Tally* tally
) noexcept nogil:
    """Scores the nodes at `starts`, whose children lie `step` apart, and moves one level up."""
    cdef word scoring = all_three(ones[0] | zeros[0], step) & starts
    cdef word odd = (ones[0] ^ (ones[0] >> step) ^ (ones[0] >> 2 * step)) & scoring
    ones[0] = all_three(ones[0], step) & starts
    zeros[0] = all_three(zeros[0], step) & starts
    tally.high += size * count_ones(ones[0])
    tally.low += size * (2 * count_ones(zeros[0]) + count_ones(odd & ~ones[0]))


cdef inline int small_subtree(word ones, Py_ssize_t size, Tally* tally) noexcept nogil:
    cdef word zeros = ~ones & low_bits(size)
    cdef Py_ssize_t level = 0, step = 1
    while step < size and ones | zeros:
        score_triples(&ones, &zeros, TRIPLE_STARTS[level], step, 3 * step, tally)
        level += 1
        step *= 3
    return 1 if ones else 0 if zeros else MIXED


@cython.final
cdef class HTrap(Scrambled):
    """A hierarchical trap whose f_low is 0.9 at the root and `f_low` below it."""

    cdef double f_low

    def __init__(self, order, flips, double f_low, /):
        super().__init__(order, flips)
        require(self.n_bits >= 3 and 1162261467 % self.n_bits == 0)  # 3^19
        self.f_low = f_low

    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil:
        cdef Tally root = Tally(0, 0), below = Tally(0, 0)
        self.node(string, 0, self.n_bits, &root, &below)
        outputs[0] = (root.high + below.high) + (0.9 * root.low + self.f_low * below.low) / 2

    cdef int node(
        self, const word* string, Py_ssize_t start, Py_ssize_t size, Tally* own, Tally* below
    ) noexcept nogil:
        """Scores a node and all below it, and returns what it reads as."""
        cdef Py_ssize_t third = size // 3, i
        cdef word ones = 0, zeros = 0
        cdef int child
        for i in range(3):
            if third > 27:
                child = self.node(string, start + i * third, third, below, below)
            else:
                child = small_subtree(self.window(string, start + i * third, third), third, below)
            ones |= (child == 1) << i
            zeros |= (child == 0) << i
        score_triples(&ones, &zeros, 1, 1, size, own)
        return 1 if ones else 0 if zeros else MIXED


@cython.final
cdef class NK(Scrambled):
    """Row i of `tables` scores bits i to i + k, read as a number with bit i lowest."""

    cdef const double[:, ::1] tables
    cdef Py_ssize_t k

    def __init__(self, order, flips, const double[:, ::1] tables not None, /):
        super().__init__(order, flips)
        self.tables, self.k = tables, self.n_bits - tables.shape[0]
        require(0 <= self.k < 30 and tables.shape[1] == 2 << self.k)

    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil:
        cdef Py_ssize_t row = 0, count, _
        cdef word bits, mask = low_bits(self.k + 1)
        cdef double total = 0
        while row < self.tables.shape[0]:
            count = min(64, self.n_bits - row)
            bits = self.window(string, row, count)
            for _ in range(count - self.k):
                total += self.tables[row, bits & mask]
                bits >>= 1
                row += 1
        outputs[0] = total
