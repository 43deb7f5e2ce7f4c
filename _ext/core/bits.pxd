# A packed string is a row of 64-bit words: bit i is bit i % 64 of word i // 64. Padding is 0.

from libc.stdint cimport uint8_t, uint64_t

ctypedef uint64_t word


cdef inline Py_ssize_t words_for(Py_ssize_t n_bits) noexcept nogil:
    return (n_bits + 63) >> 6


cdef inline word last_word_mask(Py_ssize_t n_bits) noexcept nogil:
    return ~(<word>0) >> (-n_bits & 63)


cdef inline bint get_bit(const word* string, Py_ssize_t position) noexcept nogil:
    return (string[position >> 6] >> (position & 63)) & 1


cdef inline void set_bit(word* string, Py_ssize_t position) noexcept nogil:
    string[position >> 6] |= (<word>1) << (position & 63)


cdef inline void flip_bit(word* string, Py_ssize_t position) noexcept nogil:
    string[position >> 6] ^= (<word>1) << (position & 63)


cdef inline int count_ones(word value) noexcept nogil:
    """For a word here and there; bulk counting belongs to the popcount kernel."""
    value -= (value >> 1) & 0x5555555555555555ULL
    value = (value & 0x3333333333333333ULL) + ((value >> 2) & 0x3333333333333333ULL)
    return (((value + (value >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56


cdef inline int lowest_one(word value) noexcept nogil:
    return count_ones(~value & (value - 1))


cdef inline word mix(word value) noexcept nogil:
    """SplitMix64's finalizer: a bijection in which each input bit moves every output bit."""
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9ULL
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBULL
    return value ^ (value >> 31)


cdef bint pack_row(const uint8_t* bits, Py_ssize_t n_bits, word* string) noexcept nogil
cdef void unpack_row(const word* string, Py_ssize_t n_bits, uint8_t* bits) noexcept nogil
