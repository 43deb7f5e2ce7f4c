"""Packing strings into words and back. Like every kernel, it assumes a little-endian CPU."""

from libc.string cimport memcpy, memset

import numpy as np

cdef word LOW_BITS = 0x0101010101010101ULL


cdef bint pack_row(const uint8_t* bits, Py_ssize_t n_bits, word* string) noexcept nogil:
    """Returns false if a byte is neither 0 nor 1."""
    cdef Py_ssize_t i
    cdef word eight, seen = 0
    memset(string, 0, 8 * words_for(n_bits))
    for i in range(n_bits >> 3):
        memcpy(&eight, bits + 8 * i, 8)
        seen |= eight
        # The product gathers the eight low bits in the top byte.
        (<uint8_t*>string)[i] = (eight * 0x0102040810204080ULL) >> 56
    for i in range(n_bits & ~7, n_bits):
        seen |= bits[i]
        if bits[i]:
            set_bit(string, i)
    return not seen & ~LOW_BITS


cdef void unpack_row(const word* string, Py_ssize_t n_bits, uint8_t* bits) noexcept nogil:
    cdef Py_ssize_t i
    cdef word eight
    for i in range(n_bits >> 3):
        # Byte j keeps bit j of the copy, and the sum carries that bit to the byte's top.
        eight = ((<const uint8_t*>string)[i] * LOW_BITS) & 0x8040201008040201ULL
        eight = ((eight + 0x7F * LOW_BITS) >> 7) & LOW_BITS
        memcpy(bits + 8 * i, &eight, 8)
    for i in range(n_bits & ~7, n_bits):
        bits[i] = get_bit(string, i)


def pack(const uint8_t[:, ::1] bits not None, word[:, ::1] strings not None):
    """Packs rows of bytes into `strings`. Returns false if a byte is neither 0 nor 1."""
    cdef Py_ssize_t row
    cdef bint binary = True
    if strings.shape[0] != bits.shape[0] or strings.shape[1] != words_for(bits.shape[1]):
        raise ValueError("strings has the wrong shape for these bits")
    for row in range(bits.shape[0]):
        binary &= pack_row(&bits[row, 0], bits.shape[1], &strings[row, 0])
    return binary


def unpack(const word[:, ::1] strings not None, Py_ssize_t n_bits):
    """The strings as a new (k, n_bits) array of bool."""
    if strings.shape[1] != words_for(n_bits):
        raise ValueError(f"strings of {strings.shape[1]} words cannot hold {n_bits} bits")
    unpacked = np.empty((strings.shape[0], n_bits), np.uint8)
    cdef uint8_t[:, ::1] bits = unpacked
    cdef Py_ssize_t row
    for row in range(strings.shape[0]):
        unpack_row(&strings[row, 0], n_bits, &bits[row, 0])
    return unpacked.view(np.bool_)
