cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector

cdef enum:
    MOST_FEATURES_IN_TERM = 8


@cython.final
cdef class Design:
    cdef Variables variables
    cdef Py_ssize_t n_features
    cdef Vector firsts, owners  # by variable, its first feature; by feature, its variable
    cdef Vector columns  # by feature, `stride` words with a bit for each string
    cdef Py_ssize_t stride, n_added
    cdef Py_ssize_t n_strings  # those that `settle` has taken in: a multiple of 64
    cdef Vector shares  # by feature, of the strings that have it; exactly a half for a spin
    cdef Vector absent, present  # by feature, its two values
    # The product that is selected: as bits that mark -1 if it is one of spins, and else as floats.
    cdef Vector signs, product
    cdef bint only_spins

    cdef int add(self, const word* string) except -1
    cdef int settle(self) except -1
    cdef void select(self, const int* features, Py_ssize_t order) noexcept
    cdef double norm(self) noexcept
    cdef double correlate(self, const float* values) noexcept
    cdef void add_to(self, float* values, double factor) noexcept

    cdef inline word* column(self, Py_ssize_t feature) noexcept:
        return self.columns.words + feature * self.stride

    cdef inline bint is_spin(self, Py_ssize_t feature) noexcept:
        return self.shares.reals[feature] == 0.5

    cdef inline Py_ssize_t level(self, Py_ssize_t feature) noexcept:
        cdef int owner = self.owners.ints[feature], first = self.firsts.ints[owner]
        return 1 if self.firsts.ints[owner + 1] == first + 1 else feature - first


# Vectors of 32-bit floats, whose sizes are multiples of 64.
cdef inline float* floats(Vector vector) noexcept:
    return <float*>vector.ints


cdef double inner(const float* a, const float* b, Py_ssize_t size) noexcept
cdef void add_scaled(float* to, const float* source, double factor, Py_ssize_t size) noexcept
cdef double centre(float* values, Py_ssize_t size) noexcept
cdef double standardize(float* values, Py_ssize_t size) noexcept
