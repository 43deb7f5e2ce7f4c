"""Bit-packed strings, as every model takes them."""

cimport cython
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from bism._ext.core.bits cimport last_word_mask, lowest_one, pack_row, words_for
from bism._ext.core.interrupt cimport poll

import numpy as np

from bism._ext.core.bits import unpack
from bism.checks import MAX_BITS, check_n_bits
from bism.strings import as_rows, pack_rows

MAX_STRINGS = 100_000_000  # keeps equation 5 exact in float64

cdef object UNFILLED = object()

cdef enum:
    CELLS_PER_POLL = 1 << 23
    WORDS_PER_POLL = 1 << 21


@cython.final
cdef class Population:
    """Strings of 0 and 1, from a (k, n_bits) array, packed 64 bits to a word. It cannot change.

    Indexing and `np.asarray` give the strings back as bool.
    """

    def __cinit__(self, strings):
        cdef Population source
        if strings is not UNFILLED:
            source = as_population(strings, "strings", Workspace("packing"))
            self.adopt(source.storage, source.n_bits)

    @staticmethod
    def from_packed(packed, n_bits):
        """From a copy of (k, words) uint64 rows, in which bit i is bit i % 64 of word i // 64."""
        if type(n_bits) is not int or not 1 <= n_bits <= MAX_BITS:
            n_bits = check_n_bits(n_bits)
        if not isinstance(packed, np.ndarray) or packed.dtype != np.uint64:
            raise TypeError("packed must be an array of uint64")
        if packed.shape[1:] != (words_for(n_bits),):
            raise ValueError(f"packed must have shape (k, {words_for(n_bits)}), not {packed.shape}")
        check_size("packed", len(packed), n_bits, MAX_BITS)
        cdef Population population = Population.__new__(Population, UNFILLED)
        population.adopt(blank_rows(len(packed), n_bits), n_bits)
        population.storage[...] = packed
        cdef Py_ssize_t row
        cdef word last_words = 0
        for row in range(population.n_strings):
            last_words |= population.rows[(row + 1) * population.n_words - 1]
        if last_words & ~last_word_mask(n_bits):
            raise ValueError(f"packed has ones past bit {n_bits - 1}")
        return population

    def _take(self, const int[::1] indices not None):
        """Those strings, as a new population."""
        cdef Py_ssize_t count = indices.shape[0], width = self.n_words, k, w
        check_size("indices", count, self.n_bits, MAX_BITS)
        cdef Population part = Population.__new__(Population, UNFILLED)
        part.adopt(blank_rows(count, self.n_bits), self.n_bits)
        for k in range(count):
            if not 0 <= indices[k] < self.n_strings:
                raise IndexError(f"there is no string {indices[k]}")
            for w in range(width):
                (<word*>part.rows)[k * width + w] = self.rows[indices[k] * width + w]
        return part

    cdef int adopt(self, object packed, Py_ssize_t n_bits) except -1:
        cdef const word[:, ::1] view = packed
        self.storage, self.rows = packed, &view[0, 0]
        self.n_strings, self.n_words, self.n_bits = view.shape[0], view.shape[1], n_bits
        return 0

    cdef word* columns(self, Workspace workspace) except NULL:
        cdef Py_ssize_t height = words_for(self.n_strings), start = 0, stop
        cdef word* columns = <word*>workspace.take(self.n_bits * height, sizeof(word))
        while start < height:
            stop = min(height, start + 1 + WORDS_PER_POLL // self.n_bits)
            with nogil:
                transpose_range(self.rows, self.n_strings, self.n_bits, columns, start, stop)
            poll()
            start = stop
        return columns

    @property
    def shape(self):
        return self.n_strings, self.n_bits

    @property
    def packed(self):
        """A read-only (k, words) array of uint64."""
        return np.asarray(memoryview(self.storage).toreadonly())

    def __len__(self):
        return self.n_strings

    def __getitem__(self, key):
        if isinstance(key, tuple):
            if len(key) == 2 and isinstance(key[0], (int, np.integer, slice)):
                return self[key[0]][(slice(None), key[1]) if type(key[0]) is slice else key[1]]
            return self.__array__()[key]
        rows = self.storage[key]
        bits = unpack(np.ascontiguousarray(rows).reshape(-1, self.n_words), self.n_bits)
        return bits.reshape(*rows.shape[:rows.ndim - 1], self.n_bits)

    def __array__(self, dtype=None, copy=None):
        if copy is False:
            raise ValueError("a Population cannot be unpacked without a copy")
        return np.asarray(unpack(self.storage, self.n_bits), dtype)

    def __eq__(self, other):
        if not isinstance(other, Population):
            return NotImplemented
        return self.n_bits == other.n_bits and np.array_equal(self.storage, other.packed)

    def __hash__(self):
        return hash((self.n_bits, self.storage.tobytes()))

    def __reduce__(self):
        return _restore, (self.storage.tobytes(), self.n_bits)

    def __repr__(self):
        return f"<Population of {self.n_strings} strings of {self.n_bits} bits>"


cdef object blank_rows(Py_ssize_t n_strings, Py_ssize_t n_bits):
    cdef Py_ssize_t width = words_for(n_bits)
    return np.empty((n_strings + (SPARE_WORDS + width - 1) // width, width), np.uint64)[:n_strings]


def _restore(data, n_bits):
    rows = np.frombuffer(data, np.uint64).reshape(-1, words_for(n_bits))
    return Population.from_packed(rows, n_bits)


cdef int check_size(str name, n_strings, n_bits, max_bits) except -1:
    if not 1 <= n_strings <= MAX_STRINGS:
        raise ValueError(f"{name} must hold 1 to {MAX_STRINGS:,} strings, not {n_strings:,}")
    if n_bits > max_bits:
        raise ValueError(f"{name} has strings of {n_bits:,} bits, over the limit of {max_bits:,}")
    return 0


cpdef Population as_population(
    object strings, str name, Workspace workspace, object n_bits=None, object max_bits=None
):
    """Checks an argument and packs it if need be, counting the bytes in `workspace`."""
    if workspace is None:
        raise TypeError("workspace must be a Workspace")
    max_bits = max_bits or MAX_BITS
    if isinstance(strings, Population):
        if n_bits is not None and n_bits != strings.n_bits:
            raise ValueError(f"{name} must have shape (k, {n_bits}), not {strings.shape}")
        check_size(name, 1, strings.n_bits, max_bits)
        return strings
    rows = as_rows(strings, name, n_bits)
    n_strings, n_bits = rows.shape
    check_size(name, n_strings, n_bits, max_bits)
    converted = rows.nbytes if rows is not strings and rows.flags.owndata else 0
    workspace.add_bytes(converted)
    packed = blank_rows(n_strings, n_bits)
    workspace.add_bytes(packed.base.nbytes)
    cdef Population population = Population.__new__(Population, UNFILLED)
    population.adopt(packed, n_bits)
    fill(population, rows, name)
    workspace.add_bytes(-converted)
    return population


cdef inline bint pack_cells(
    const char* cells, Py_ssize_t step, Py_ssize_t count, size_t size, word one, word* packed
) noexcept nogil:
    """Packs up to 64 numbers. Returns false unless each has the bytes of 0 or of `one`."""
    cdef word bits = 0, strays = 0, cell, bit
    cdef int telling = lowest_one(one)
    cdef Py_ssize_t k
    for k in range(count):
        cell = 0
        memcpy(&cell, cells + k * step, size)
        bit = (cell >> telling) & 1
        bits |= bit << k
        strays |= cell ^ (one & -bit)
    packed[0] = bits
    return not strays


cdef bint pack_band(
    Py_buffer* table, Py_ssize_t start, Py_ssize_t stop, word one, word* packed
) noexcept nogil:
    """Takes 64 columns of the band at a time, which suits a table that is stored by columns."""
    cdef Py_ssize_t n_bits = table.shape[1], step = table.strides[1], row, w, count
    cdef const char* cells
    cdef word* target
    cdef bint binary = table.itemsize <= 8
    if table.itemsize == 1 and step == 1:
        for row in range(start, stop):
            cells = <char*>table.buf + row * table.strides[0]
            binary &= pack_row(<const uint8_t*>cells, n_bits, packed + row * words_for(n_bits))
        return binary
    for w in range(words_for(n_bits) if binary else 0):
        count = min(64, n_bits - 64 * w)
        for row in range(start, stop):
            cells = <char*>table.buf + row * table.strides[0] + 64 * w * step
            target = packed + row * words_for(n_bits) + w
            if table.itemsize == 8:  # a constant size makes each copy one load
                binary &= pack_cells(cells, step, count, 8, one, target)
            elif table.itemsize == 4:
                binary &= pack_cells(cells, step, count, 4, one, target)
            elif table.itemsize == 2:
                binary &= pack_cells(cells, step, count, 2, one, target)
            else:
                binary &= pack_cells(cells, step, count, 1, one, target)
    return binary


cdef int fill(Population population, rows, str name) except -1:
    """Packs in place, since numpy's conversions would take memory that goes uncounted."""
    cdef word one = 1
    if rows.itemsize > 1:
        one = int.from_bytes(np.ones(1, rows.dtype).tobytes()[:8], "little")
    cdef Py_ssize_t start = 0, stop, band, height = 1 + CELLS_PER_POLL // population.n_bits
    cdef Py_buffer table
    cdef Py_ssize_t depth = 512 if abs(rows.strides[0]) < abs(rows.strides[1]) else 1
    cdef word* packed = <word*>population.rows
    cdef bint binary
    PyObject_GetBuffer(rows, &table, PyBUF_STRIDES)
    try:
        while start < population.n_strings:
            stop = min(population.n_strings, start + height)
            with nogil:
                binary, band = True, start
                while band < stop:
                    binary &= pack_band(&table, band, min(stop, band + depth), one, packed)
                    band += depth
            if not binary:  # a wrong value for it to name, or a rare form such as -0.0
                pack_rows(rows[start:stop], name, population.storage[start:stop])
            poll()
            start = stop
    finally:
        PyBuffer_Release(&table)
    return 0


cdef inline void swap_corners(word* block, int size, word mask) noexcept nogil:
    cdef int square, row
    cdef word difference
    cdef word* top
    for square in range(32 // size):
        top = block + 2 * size * square
        for row in range(size):
            difference = ((top[row] >> size) ^ top[row + size]) & mask
            top[row] ^= difference << size
            top[row + size] ^= difference


cdef void transpose_range(
    const word* rows,
    Py_ssize_t n_rows,
    Py_ssize_t n_columns,
    word* columns,
    Py_ssize_t start,
    Py_ssize_t stop,
) noexcept nogil:
    """Words [start, stop) of each column, a square of 64 by 64 bits at a time."""
    cdef word block[64]
    cdef Py_ssize_t width = words_for(n_columns), height = words_for(n_rows), down, across, i
    for down in range(start, stop):
        for across in range(width):
            for i in range(64):
                block[i] = rows[(64 * down + i) * width + across] if 64 * down + i < n_rows else 0
            swap_corners(block, 32, 0x00000000FFFFFFFFULL)
            swap_corners(block, 16, 0x0000FFFF0000FFFFULL)
            swap_corners(block, 8, 0x00FF00FF00FF00FFULL)
            swap_corners(block, 4, 0x0F0F0F0F0F0F0F0FULL)
            swap_corners(block, 2, 0x3333333333333333ULL)
            swap_corners(block, 1, 0x5555555555555555ULL)
            for i in range(min(64, n_columns - 64 * across)):
                columns[(64 * across + i) * height + down] = block[i]


cdef void transpose(
    const word* rows, Py_ssize_t n_rows, Py_ssize_t n_columns, word* columns
) noexcept nogil:
    transpose_range(rows, n_rows, n_columns, columns, 0, words_for(n_rows))
