"""A polynomial's value and slopes at a point that moves by one change at a time."""

cimport cython
from libc.string cimport memcpy

from bism._ext.core.vector cimport int_vector, real_vector


@cython.final
cdef class Sums:
    def __init__(self, Polynomial model):
        cdef Py_ssize_t change, i, j, term, order, count = model.changes.count
        cdef int* starts = model.starts.ints
        cdef Vector terms
        self.model, self.width = model, model.width
        self.small_starts, self.others = int_vector(1), int_vector()
        self.large_starts, self.large_terms = int_vector(1), int_vector()
        self.coefficients = real_vector()
        for change in range(count):
            terms = model.terms_of[change]
            for i in range(terms.size):
                term = terms.ints[i]
                order = 0 if model.is_zero(term) else starts[term + 1] - starts[term]
                if order > 3:
                    self.large_terms.push(term)
                elif order > 1:
                    for j in range(starts[term], starts[term + 1]):
                        if model.members.ints[j] != change:
                            self.others.push(model.members.ints[j])
                    if order == 2:
                        self.others.push(count)
                    for j in range(self.width):
                        self.coefficients.push_real(model.coefficients.reals[term * self.width + j])
            self.small_starts.push(self.others.size // 2)
            self.large_starts.push(self.large_terms.size)
        self.outputs, self.slopes = real_vector(self.width), real_vector((count + 1) * self.width)
        self.made = real_vector(count + 1)
        self.lacking, self.lacking_xor = int_vector(model.n_terms()), int_vector(model.n_terms())

    cdef Py_ssize_t n_bytes(self):
        cdef Vector vector
        return sum([
            vector.capacity * vector.item_size
            for vector in (
                self.slopes, self.made, self.small_starts, self.others, self.coefficients,
                self.large_starts, self.large_terms, self.lacking, self.lacking_xor,
            )
        ])

    cdef void reset(self) noexcept:
        """Goes to the base string, which also clears the drift of the running sums."""
        cdef Py_ssize_t term, i
        cdef int* starts = self.model.starts.ints
        cdef int* members = self.model.members.ints
        self.slopes.zero()
        self.lacking_xor.zero()
        self.made.zero()
        self.made.reals[self.made.size - 1] = 1
        memcpy(self.outputs.reals, self.model.base.outputs, 8 * self.width)
        for term in range(self.lacking.size):
            self.lacking.ints[term] = starts[term + 1] - starts[term]
            for i in range(starts[term], starts[term + 1] if self.lacking.ints[term] > 3 else 0):
                self.lacking_xor.ints[term] ^= members[i]
            if self.lacking.ints[term] == 1:
                memcpy(
                    self.slopes.reals + members[starts[term]] * self.width,
                    self.model.coefficients.reals + term * self.width,
                    8 * self.width,
                )

    cdef Py_ssize_t shift(self, Py_ssize_t change, int step) noexcept:
        """Makes a change for a step of 1, and takes it back for -1. Returns the terms touched.

        A term is in a change's slope when all its other changes are made. For small terms that is
        a product, since a branch on it could not be predicted.
        """
        cdef Py_ssize_t i, k, a, b, width = self.width
        cdef int* small = self.small_starts.ints + change
        cdef int* large = self.large_starts.ints + change
        cdef int* others = self.others.ints
        cdef double* made = self.made.reals
        cdef double* slopes
        cdef double* coefficients
        cdef double rise
        made[change] = step > 0
        for k in range(width):
            slopes, coefficients = self.slopes.reals + k, self.coefficients.reals + k
            self.outputs.reals[k] += step * slopes[change * width]
            for i in range(small[0], small[1]):
                a, b, rise = others[2 * i], others[2 * i + 1], step * coefficients[i * width]
                slopes[a * width] += rise * made[b]
                slopes[b * width] += rise * made[a]
        if large[0] < large[1]:
            self.shift_large(change, step)
        return small[1] - small[0] + large[1] - large[0] + 1

    cdef void shift_large(self, Py_ssize_t change, int step) noexcept:
        cdef Py_ssize_t i, j, k, term, other, others_lacking, width = self.width
        cdef int* starts = self.model.starts.ints
        cdef int* members = self.model.members.ints
        cdef int* lacking = self.lacking.ints
        cdef int* lacking_xor = self.lacking_xor.ints
        cdef double* slopes = self.slopes.reals
        cdef double* coefficients
        for i in range(self.large_starts.ints[change], self.large_starts.ints[change + 1]):
            term = self.large_terms.ints[i]
            others_lacking = lacking[term] - (step > 0)
            lacking[term] -= step
            lacking_xor[term] ^= change
            coefficients = self.model.coefficients.reals + term * width
            if others_lacking == 1:
                other = lacking_xor[term] ^ (0 if step > 0 else change)
                for k in range(width):
                    slopes[other * width + k] += step * coefficients[k]
            elif others_lacking == 0:
                for j in range(starts[term], starts[term + 1]):
                    if members[j] != change:
                        for k in range(width):
                            slopes[members[j] * width + k] += step * coefficients[k]
