"""Objectives given by data: weighted clauses, weighted edges and knapsacks.

Terms are evaluated 64 at a time. Table look-ups, each on a few bits of the string, give a word
with one bit per term, and sixteen more look-ups give the weight of that word.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport labs

from bism._ext.core.bits cimport count_ones, get_bit, word, words_for
from bism._ext.engine.objective cimport Objective

import numpy as np

from bism.strings import pack_strings

cdef enum:
    MAX_NIBBLES = 256
    RECENT = 4096  # positions remembered while tabulating, few enough to stay in the cache


cdef object nibble_sums(const double[:, :] weights):
    """For each four weights of a row, the sums of their sixteen subsets; 256 sums to a word."""
    cdef Py_ssize_t row, first, bit, subset, count = weights.shape[1]
    table = np.empty((weights.shape[0], words_for(count), 256))
    cdef double[:, :, ::1] words = table
    cdef double* sums = &words[0, 0, 0]
    cdef double weight
    for row in range(weights.shape[0]):
        for first in range(0, 64 * words_for(count), 4):
            sums[0] = 0
            for bit in range(4):
                weight = weights[row, first + bit] if first + bit < count else 0
                for subset in range(1 << bit):
                    sums[(1 << bit) + subset] = sums[subset] + weight
            sums += 16
    return table


cdef inline double weigh(word members, const double* sums) noexcept nogil:
    cdef double low = 0, high = 0
    cdef int i
    for i in range(8):
        low += sums[16 * i + ((members >> 4 * i) & 15)]
        high += sums[16 * (i + 8) + ((members >> 4 * (i + 8)) & 15)]
    return low + high


@cython.final
cdef class Terms(Objective):
    """`offset` plus the weights of the terms that are off.

    Term t has the signed, 1-based `literals[ends[t - 1]:ends[t]]`. It is off when none of them
    holds or, with `parity`, when an even number do. The terms marked in `hard`, unless that is
    None, make one constraint: minus the number that are off.
    """

    cdef tuple arguments
    cdef double offset
    cdef bint parity
    cdef int width  # how many bits of the string one look-up reads
    cdef Py_ssize_t[::1] group_ends  # where the look-ups of each 64 terms end
    cdef int[::1] positions  # which `width` bits each look-up reads
    cdef word[::1] switched_on  # for each look-up, and each value of its bits
    cdef const double[:, ::1] sums
    cdef const word[::1] hard

    def __init__(self, n_bits, literals, ends, weights, offset, parity, hard, /):
        self.arguments = n_bits, literals, ends, weights, offset, parity, hard
        self.n_bits, self.n_objectives, self.n_constraints = n_bits, 1, hard is not None
        self.offset, self.parity = offset, parity
        if len(weights) != len(ends):
            raise ValueError("each term needs one weight")
        self.sums = nibble_sums(np.asarray(weights, float)[None])[0]
        if hard is not None:
            self.hard = pack_strings(hard, "hard", len(ends))[0]
        # Wide look-ups pay while several literals share one, and the tables stay in the cache.
        self.width = 4 if n_bits <= 4 * MAX_NIBBLES and len(literals) <= 20_000 else 1
        self.tabulate(np.ascontiguousarray(literals, np.intc), np.ascontiguousarray(ends, np.int64))

    def __reduce__(self):
        return Terms, self.arguments

    cdef int tabulate(self, const int[::1] literals, const int64_t[::1] ends) except -1:
        cdef int[::1] latest = np.full(RECENT, -1, np.intc)  # look-up, by position
        cdef Py_ssize_t term, literal, variable, position, value, found
        cdef Py_ssize_t i = 0, count = 0, group_start = 0
        cdef int width = 4 if self.width == 4 else 1  # so that the compiler unrolls both cases
        cdef word* entries
        cdef word holds
        self.group_ends = np.zeros(words_for(ends.shape[0]), np.intp)
        self.positions = np.empty(literals.shape[0], np.intc)
        self.switched_on = np.zeros(literals.shape[0] << self.width, np.uint64)
        for term in range(ends.shape[0]):
            if term & 63 == 0:
                group_start = count
            while i < min(ends[term], literals.shape[0]):
                literal = literals[i]
                variable = labs(literal) - 1
                if not 0 <= variable < self.n_bits:
                    raise ValueError(f"literal {literal} is out of range")
                position = variable >> 2 if width == 4 else variable
                found = latest[position & (RECENT - 1)]
                if found < group_start or self.positions[found] != position:
                    found = latest[position & (RECENT - 1)] = count
                    self.positions[count] = position
                    count += 1
                entries = &self.switched_on[found << width]
                for value in range(1 << width):
                    holds = ((value >> (variable & (width - 1))) ^ (literal >> 31)) & 1
                    if self.parity:
                        entries[value] ^= holds << (term & 63)
                    else:
                        entries[value] |= holds << (term & 63)
                i += 1
            self.group_ends[term >> 6] = count
        return 0

    cdef inline word group(
        self, const word* string, const uint8_t* nibbles, Py_ssize_t start, Py_ssize_t end
    ) noexcept nogil:
        """Which of 64 terms are on."""
        cdef const word* entries = &self.switched_on[start << self.width]
        cdef word on = 0, entry
        cdef Py_ssize_t i
        for i in range(start, end):
            if self.width == 4:
                entry = entries[nibbles[self.positions[i]]]
                entries += 16
            else:
                entry = entries[get_bit(string, self.positions[i])]
                entries += 2
            on = on ^ entry if self.parity else on | entry
        return on

    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil:
        cdef uint8_t[MAX_NIBBLES] nibbles
        cdef Py_ssize_t i, start = 0, end, violated = 0
        cdef double total = self.offset
        cdef word on
        if self.width == 4:
            for i in range(8 * words_for(self.n_bits)):
                nibbles[2 * i] = (<const uint8_t*>string)[i] & 15
                nibbles[2 * i + 1] = (<const uint8_t*>string)[i] >> 4
        for i in range(self.group_ends.shape[0]):
            end = self.group_ends[i]
            on = self.group(string, nibbles, start, end)
            start = end
            if ~on:
                total += weigh(~on, &self.sums[i, 0])
                if self.n_constraints:
                    violated += count_ones(~on & self.hard[i])
        outputs[0] = total
        if self.n_constraints:
            outputs[1] = -violated


@cython.final
cdef class Linear(Objective):
    """Output i is `(offsets[i] + weights[i] @ string) / divisors[i]`; constraints come last."""

    cdef tuple arguments
    cdef const double[:, :, ::1] sums
    cdef const double[::1] offsets, divisors

    def __init__(self, weights, offsets, divisors, n_constraints, /):
        self.arguments = weights, offsets, divisors, n_constraints
        n_outputs, self.n_bits = weights.shape
        if not 0 <= n_constraints < n_outputs == len(offsets) == len(divisors):
            raise ValueError("each output needs weights, an offset and a divisor")
        self.n_objectives, self.n_constraints = n_outputs - n_constraints, n_constraints
        self.sums = nibble_sums(np.asarray(weights, float))
        self.offsets, self.divisors = np.array(offsets, float), np.array(divisors, float)

    def __reduce__(self):
        return Linear, self.arguments

    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil:
        cdef Py_ssize_t output, i
        cdef double total
        for output in range(self.sums.shape[0]):
            total = self.offsets[output]
            for i in range(self.sums.shape[1]):
                if string[i]:
                    total += weigh(string[i], &self.sums[output, i, 0])
            outputs[output] = total / self.divisors[output]
