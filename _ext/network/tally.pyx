"""Popcounts of one sparse mask with all columns, by adding up the strings that it picks.

The cost follows the number of those strings, and not the size of the population.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memset

from bism._ext.core.bits cimport count_ones, lowest_one, words_for
from bism._ext.popcount cimport active_body, whole_panels
from bism._ext.population cimport SPARE_WORDS


cdef extern from * nogil:
    """
    #include "popcount.h"
    BISM_WIDEN_512(tally_strip)
    """
    void tally_strip_wide(int body, void* strip)

cdef enum:
    STRIP = 32  # words of each string that are summed at once
    BATCH = 16  # strings that one tree of carry-save adders takes
    LOAD = 240  # strings whose sum fits eight bit planes

ctypedef struct Strip:
    const word* rows
    const word* mask
    int32_t* counts
    Py_ssize_t row_words, mask_words, width, n_counts

ctypedef struct Planes:  # bit p of the sum for each column
    word bits[8][STRIP]

cdef word NO_STRING[STRIP]


cdef inline word add_two(word* plane, word a, word b) noexcept nogil:
    """Adds two bits to each place of the plane, and returns the carries."""
    cdef word odd = a ^ b, carries = (a & b) | (odd & plane[0])
    plane[0] ^= odd
    return carries


cdef inline word add_four(word* sums, const word** rows, Py_ssize_t w) noexcept nogil:
    cdef word first = add_two(sums, rows[0][w], rows[1][w])
    return add_two(sums + 1, first, add_two(sums, rows[2][w], rows[3][w]))


cdef inline word add_eight(word* sums, const word** rows, Py_ssize_t w) noexcept nogil:
    cdef word first = add_four(sums, rows, w)
    return add_two(sums + 2, first, add_four(sums, rows + 4, w))


cdef inline void add_batch(Planes* planes, const word** rows, Py_ssize_t width) noexcept nogil:
    cdef word sums[8]
    cdef word carries
    cdef Py_ssize_t w, p
    for w in range(width):
        for p in range(8):
            sums[p] = planes.bits[p][w]
        carries = add_eight(sums, rows, w)
        carries = add_two(sums + 3, carries, add_eight(sums, rows + 8, w))
        for p in range(4, 8):
            carries = add_two(sums + p, carries, 0)
        for p in range(8):
            planes.bits[p][w] = sums[p]


cdef inline void swap_bits(word* sums, int distance, word mask) noexcept nogil:
    cdef word difference
    cdef int p
    for p in range(8):
        if not p & distance:
            difference = ((sums[p] >> distance) ^ sums[p + distance]) & mask
            sums[p] ^= difference << distance
            sums[p + distance] ^= difference


cdef inline void unload(Planes* planes, Strip* strip) noexcept nogil:
    """Transposes each 8 x 8 square of bits, which leaves column 8 i + p in byte i of plane p."""
    cdef word sums[8]
    cdef uint8_t in_order[64 * STRIP]
    cdef Py_ssize_t w, p, i
    for w in range(strip.width):
        for p in range(8):
            sums[p] = planes.bits[p][w]
        swap_bits(sums, 4, 0x0F0F0F0F0F0F0F0FULL)
        swap_bits(sums, 2, 0x3333333333333333ULL)
        swap_bits(sums, 1, 0x5555555555555555ULL)
        for p in range(8):
            planes.bits[p][w] = sums[p]
    for i in range(8 * strip.width):
        for p in range(8):
            in_order[8 * i + p] = (<uint8_t*>planes.bits[p])[i]
    for i in range(strip.n_counts):
        strip.counts[i] += in_order[i]


cdef inline void add_strings(Strip* strip, const word** picked, Py_ssize_t count) noexcept nogil:
    cdef Planes planes
    cdef Py_ssize_t k, p
    for k in range(strip.width):
        for p in range(8):
            planes.bits[p][k] = 0
    for k in range((count + BATCH - 1) // BATCH):
        add_batch(&planes, picked + BATCH * k, strip.width)
    unload(&planes, strip)


cdef inline int pick(Strip* strip, Py_ssize_t w, const word** picked) noexcept nogil:
    """Lists the strings of one mask word. Writing four at a time spares mispredicted branches."""
    cdef word mask = strip.mask[w]
    cdef int count = count_ones(mask), k
    while mask:
        for k in range(4):
            picked[k] = strip.rows + (64 * w + (lowest_one(mask) & 63)) * strip.row_words
            mask &= mask - 1
        picked += 4
    return count


cdef void tally_strip "tally_strip"(void* job) noexcept nogil:
    cdef Strip strip = (<Strip*>job)[0]
    cdef const word* picked[LOAD + 64 + BATCH]
    cdef Py_ssize_t count = 0, group, k
    cdef word occupied
    for group in range(words_for(strip.mask_words)):
        occupied = 0
        for k in range(min(64, strip.mask_words - 64 * group)):
            occupied |= <word>(strip.mask[64 * group + k] != 0) << k
        while occupied:
            count += pick(&strip, 64 * group + lowest_one(occupied), picked + count)
            occupied &= occupied - 1
            if count >= LOAD:
                add_strings(&strip, picked, LOAD)
                count -= LOAD
                for k in range(count):
                    picked[k] = picked[LOAD + k]
    if count:
        for k in range(BATCH):
            picked[count + k] = NO_STRING
        add_strings(&strip, picked, count)


cdef void tally_rows(Population population, const word* mask, int32_t* counts) noexcept nogil:
    cdef Py_ssize_t n_counts = whole_panels(population.n_bits), start = 0
    cdef Strip strip
    strip.mask, strip.mask_words = mask, words_for(population.n_strings)
    strip.row_words = population.n_words
    memset(counts, 0, n_counts * sizeof(int32_t))
    while start < population.n_words:
        strip.rows, strip.counts = population.rows + start, counts + 64 * start
        strip.width = min(<Py_ssize_t>STRIP, population.n_words - start)
        strip.n_counts = min(64 * strip.width, n_counts - 64 * start)
        strip.width += -strip.width & SPARE_WORDS  # the sums of these columns are dropped
        tally_strip_wide(active_body(), &strip)
        start += STRIP
