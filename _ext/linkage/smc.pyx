"""SMC (Aporntewan and Chongstitvatana, equation 5), a tile of rows at a time."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from bism._ext.core.bits cimport mix, word, words_for
from bism._ext.linkage.par cimport TILE, Rows, partition_rows
from bism._ext.popcount cimport Panels, active_body, ones_in
from bism._ext.population cimport Population
from bism._ext.workspace cimport Workspace


cdef extern from * nogil:
    """
    #include "popcount.h"
    BISM_WIDEN_512(fill_row)
    """
    void fill_row_wide(int body, void* job)

ctypedef struct RowJob:
    const int32_t* both  # c11 for each column
    const int32_t* ones
    const uint32_t* keys
    double* values
    Py_ssize_t row, start, stop
    double n_strings, noise


cdef inline uint32_t scramble(uint32_t value) noexcept nogil:
    """A bijection, so that distinct keys give one row distinct perturbations."""
    value = (value ^ (value >> 16)) * <uint32_t>0x85EBCA6B
    return (value ^ (value >> 13)) * <uint32_t>0xC2B2AE35


cdef void fill_row "fill_row"(void* shared) noexcept nogil:
    cdef RowJob job = (<RowJob*>shared)[0]
    cdef double ones = job.ones[job.row], zeros = job.n_strings - ones, c11, c01, draw, value
    cdef uint32_t key = job.keys[job.row]
    cdef Py_ssize_t column
    for column in range(job.start, job.stop):
        c11 = job.both[column]
        c01 = job.ones[column] - c11
        draw = <int32_t>(scramble(key + job.keys[column]) >> 1)
        value = (zeros - c01) * c11 + c01 * (ones - c11)
        job.values[column - job.start] = value + job.noise * draw


@cython.final
@cython.internal
cdef class Simultaneity(Rows):
    cdef Panels panels
    cdef word* columns
    cdef word* masks
    cdef uint32_t* counts
    cdef uint32_t* keys  # a pair's perturbation is a hash of the sum of its keys
    cdef Py_ssize_t n_strings
    cdef word seed
    cdef double noise

    cdef int open(self, Population population, seed, bint keep_constant, n_threads) except -1:
        cdef Py_ssize_t height = words_for(population.n_strings), bit
        self.n_strings = population.n_strings
        if seed is not None:
            self.seed, self.noise = mix(seed), 1.0 / 2147483648  # per unit of a 31-bit draw
        self.columns = population.columns(self.workspace)
        self.size = 0
        for bit in range(population.n_bits):
            self.bits[self.size] = bit
            self.size += keep_constant or (
                0 < ones_in(self.columns + bit * height, height) < self.n_strings
            )
        self.panels = Panels(self.workspace, self.size, height, n_threads)
        cdef Py_ssize_t tile = min(<Py_ssize_t>TILE, self.size)
        self.masks = <word*>self.workspace.take(tile * height, sizeof(word))
        self.counts = <uint32_t*>self.workspace.take(tile * self.panels.stride, sizeof(uint32_t))
        self.keys = <uint32_t*>self.workspace.take(self.size, sizeof(uint32_t))
        return self.rearranged()

    cdef int rearranged(self) except -1:
        cdef Py_ssize_t row
        with nogil:
            self.panels.load(self.columns, self.bits, self.size)
            for row in range(self.size):
                self.keys[row] = scramble(scramble(self.bits[row] + self.seed) ^ (self.seed >> 32))
        return 0

    cdef int fetch(self, const int* rows, Py_ssize_t count, Py_ssize_t stop) except -1:
        cdef Py_ssize_t height = self.panels.n_words, k
        for k in range(count):
            memcpy(self.masks + k * height, self.columns + self.bits[rows[k]] * height, 8 * height)
        return self.panels.count_threaded(self.masks, count, 0, stop, self.counts)

    cdef void read(self, int k, int row, int start, int stop, double* values) noexcept nogil:
        cdef RowJob job
        job.both = <int32_t*>self.counts + k * self.panels.stride
        job.ones, job.keys, job.values = <int32_t*>self.panels.ones, self.keys, values
        job.row, job.start, job.stop = row, start, stop
        job.n_strings, job.noise = self.n_strings, self.noise
        fill_row_wide(active_body(), &job)

    cdef void release(self) noexcept:
        self.panels.release()
        self.workspace.release(self.columns)
        self.workspace.release(self.counts)


def simultaneity(Workspace workspace, Population population not None, seed, Py_ssize_t n_threads):
    """The whole matrix: int64 if `seed` is None, or else perturbed and float64."""
    cdef Py_ssize_t size = population.n_bits, first, count, k, column
    cdef Simultaneity rows = Simultaneity(workspace, size)
    rows.open(population, seed, True, n_threads)
    matrix = workspace.array((size, size), "int64")
    cdef int64_t[:, ::1] cells = matrix
    cdef double* values = <double*>workspace.take(size, sizeof(double))
    for first in range(0, size, TILE):
        count = min(<Py_ssize_t>TILE, size - first)
        rows.fetch(rows.bits + first, count, first + count)
        with nogil:
            for k in range(first, first + count):
                rows.read(k - first, k, 0, k, values)
                if rows.noise:
                    memcpy(&cells[k, 0], values, k * sizeof(double))
                else:
                    for column in range(k):
                        cells[k, column] = <int64_t>values[column]
                cells[k, k] = 0
            for column in range(first + count):
                for k in range(max(first, column + 1), first + count):
                    cells[column, k] = cells[k, column]
    return matrix if seed is None else matrix.view("float64")


def find_blocks(
    Workspace workspace,
    Population population not None,
    double alpha,
    word seed,
    bint keep_constant,
    Py_ssize_t n_threads,
):
    cdef Simultaneity rows = Simultaneity(workspace, population.n_bits)
    rows.open(population, seed, keep_constant, n_threads)
    return partition_rows(rows, population.n_bits, alpha)
