"""The strings that a regression is fitted to, as a column of bits for each feature.

A feature says whether a variable is at one of its levels; a variable of two levels needs only one.
Each is scaled to mean 0 and variance 1, so on independent strings their products are nearly
orthogonal. One that half of the strings have is a spin, +-1, and a product of spins is an XOR.
"""

cimport cython
from libc.math cimport fabs, sqrt
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from bism._ext.core.bits cimport set_bit
from bism._ext.core.vector cimport int_vector, real_vector, word_vector
from bism._ext.popcount cimport active_body, ones_in


cdef extern from * nogil:
    """
    #include "popcount.h"
    BISM_WIDEN_512(sum_column)
    BISM_WIDEN_512(add_column)
    BISM_WIDEN_512(scale_column)
    BISM_WIDEN_512(sum_products)
    BISM_WIDEN_512(add_products)
    """
    void sum_column_wide(int body, void* job)
    void add_column_wide(int body, void* job)
    void scale_column_wide(int body, void* job)
    void sum_products_wide(int body, void* job)
    void add_products_wide(int body, void* job)

cdef enum:
    LANES = 32  # running sums, so that any width of vector gives the same result

cdef double SPIN_TOLERANCE = 0.03  # of a share from a half, besides four standard errors

cdef uint32_t BIT[LANES]
for _lane in range(LANES):
    BIT[_lane] = 1 << _lane

ctypedef struct ColumnJob:
    const uint32_t* bits
    float* column
    Py_ssize_t size
    float absent, present
    double total

ctypedef struct ProductJob:
    float* a
    const float* b
    Py_ssize_t size
    double number


@cython.final
cdef class Design:
    def __init__(self, Variables variables):
        cdef Py_ssize_t i, _level
        self.variables, self.firsts, self.owners = variables, int_vector(1), int_vector()
        for i in range(variables.count):
            for _level in range(variables.n_levels(i) if variables.n_levels(i) > 2 else 1):
                self.owners.push(i)
            self.firsts.push(self.owners.size)
        self.n_features = self.owners.size
        self.columns, self.signs, self.product = word_vector(), word_vector(), int_vector()
        self.shares = real_vector(self.n_features)
        self.absent, self.present = real_vector(self.n_features), real_vector(self.n_features)

    cdef int add(self, const word* string) except -1:
        cdef Py_ssize_t i, feature, stride = self.stride
        cdef Vector old = self.columns
        cdef word value
        if self.n_added == 64 * stride:
            self.stride += 4 + stride // 2
            self.columns = word_vector(self.n_features * self.stride)
            for i in range(self.n_features):
                memcpy(self.column(i), old.words + i * stride, 8 * stride)
        for i in range(self.variables.count):
            value, feature = self.variables.get(string, i), self.firsts.ints[i]
            if self.firsts.ints[i + 1] == feature + 1:
                self.column(feature)[self.n_added >> 6] |= value << (self.n_added & 63)
            else:
                feature += self.variables.nearest_level(i, value)
                set_bit(self.column(feature), self.n_added)
        self.n_added += 1
        return 0

    cdef int settle(self) except -1:
        """Takes in the strings added so far, and scales the features to them."""
        cdef Py_ssize_t feature, n_words = self.n_added >> 6
        cdef double share, deviation
        self.n_strings = 64 * n_words
        self.signs.resize(n_words)
        self.product.resize(self.n_strings)
        for feature in range(self.n_features):
            share = ones_in(self.column(feature), n_words) / <double>self.n_strings
            if self.variables.n_levels(self.owners.ints[feature]) == 2:
                if fabs(share - 0.5) < SPIN_TOLERANCE + 2 / sqrt(self.n_strings):
                    share = 0.5
            deviation = sqrt(share * (1 - share))
            self.shares.reals[feature] = share
            self.absent.reals[feature] = -share / deviation if deviation else 0
            self.present.reals[feature] = (1 - share) / deviation if deviation else 0
        return 0

    cdef void select(self, const int* features, Py_ssize_t order) noexcept:
        """Makes the product of these features the subject of the next three methods."""
        cdef Py_ssize_t i, w, n_words = self.signs.size
        cdef word* signs = self.signs.words
        cdef word* bits
        cdef ColumnJob job = ColumnJob(NULL, floats(self.product), self.n_strings, 0, 0, 0)
        self.signs.zero()
        self.only_spins = True
        for i in range(order):
            if self.is_spin(features[i]):
                bits = self.column(features[i])
                for w in range(n_words):
                    signs[w] ^= ~bits[w]
        for i in range(order):
            if not self.is_spin(features[i]):
                if self.only_spins:
                    self.product.zero()
                    self.add_to(job.column, 1)
                job.bits, self.only_spins = <uint32_t*>self.column(features[i]), False
                job.absent = self.absent.reals[features[i]]
                job.present = self.present.reals[features[i]]
                scale_column_wide(active_body(), &job)

    cdef double norm(self) noexcept:
        """Its sum of squares."""
        return self.n_strings if self.only_spins else self.correlate(floats(self.product))

    cdef double correlate(self, const float* values) noexcept:
        if not self.only_spins:
            return inner(floats(self.product), values, self.n_strings)
        cdef ColumnJob job = ColumnJob(
            <uint32_t*>self.signs.words, <float*>values, self.n_strings, 1, -1, 0
        )
        sum_column_wide(active_body(), &job)
        return job.total

    cdef void add_to(self, float* values, double factor) noexcept:
        cdef ColumnJob job = ColumnJob(
            <uint32_t*>self.signs.words, values, self.n_strings, factor, -factor, 0
        )
        if self.only_spins:
            add_column_wide(active_body(), &job)
        else:
            add_scaled(values, floats(self.product), factor, self.n_strings)


cdef inline float total_of(float* sums) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(8):
        sums[k] = (sums[k] + sums[k + 8]) + (sums[k + 16] + sums[k + 24])
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))


cdef void sum_column "sum_column"(void* pointer) noexcept nogil:
    cdef ColumnJob job = (<ColumnJob*>pointer)[0]
    cdef float sums[LANES]
    cdef Py_ssize_t block, k
    cdef uint32_t bits
    for k in range(LANES):
        sums[k] = 0
    for block in range(job.size // LANES):
        bits = job.bits[block]
        for k in range(LANES):
            sums[k] += job.column[k] * (job.present if bits & BIT[k] else job.absent)
        job.column += LANES
    (<ColumnJob*>pointer).total = total_of(sums)


cdef void add_column "add_column"(void* pointer) noexcept nogil:
    cdef ColumnJob job = (<ColumnJob*>pointer)[0]
    cdef Py_ssize_t block, k
    cdef uint32_t bits
    for block in range(job.size // LANES):
        bits = job.bits[block]
        for k in range(LANES):
            job.column[k] += job.present if bits & BIT[k] else job.absent
        job.column += LANES


cdef void scale_column "scale_column"(void* pointer) noexcept nogil:
    cdef ColumnJob job = (<ColumnJob*>pointer)[0]
    cdef Py_ssize_t block, k
    cdef uint32_t bits
    for block in range(job.size // LANES):
        bits = job.bits[block]
        for k in range(LANES):
            job.column[k] *= job.present if bits & BIT[k] else job.absent
        job.column += LANES


cdef void sum_products "sum_products"(void* pointer) noexcept nogil:
    cdef ProductJob job = (<ProductJob*>pointer)[0]
    cdef float sums[LANES]
    cdef Py_ssize_t _block, k
    for k in range(LANES):
        sums[k] = 0
    for _block in range(job.size // LANES):
        for k in range(LANES):
            sums[k] += job.a[k] * job.b[k]
        job.a += LANES
        job.b += LANES
    (<ProductJob*>pointer).number = total_of(sums)


cdef void add_products "add_products"(void* pointer) noexcept nogil:
    cdef ProductJob job = (<ProductJob*>pointer)[0]
    cdef float factor = job.number
    cdef Py_ssize_t i
    for i in range(job.size):
        job.a[i] += factor * job.b[i]


cdef double inner(const float* a, const float* b, Py_ssize_t size) noexcept:
    cdef ProductJob job = ProductJob(<float*>a, b, size, 0)
    sum_products_wide(active_body(), &job)
    return job.number


cdef void add_scaled(float* to, const float* source, double factor, Py_ssize_t size) noexcept:
    cdef ProductJob job = ProductJob(to, source, size, factor)
    add_products_wide(active_body(), &job)


cdef double centre(float* values, Py_ssize_t size) noexcept:
    """Takes the mean off, and returns it."""
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(size):
        total += values[i]
    cdef float mean = total / size
    for i in range(size):
        values[i] -= mean
    return mean


cdef double standardize(float* values, Py_ssize_t size) noexcept:
    """Scales centred values to variance 1, and returns the deviation that they had."""
    cdef double deviation = sqrt(inner(values, values, size) / size)
    cdef float factor = 1 / deviation if deviation > 1e-15 else 0
    cdef Py_ssize_t i
    for i in range(size):
        values[i] *= factor
    return deviation
