"""Undoes an unknown increasing curve, so that a sum of terms can fit the values.

The first guess is the values' normal scores, because a sum of many terms is nearly normal. Once a
model predicts well, the curve is the mix of a few shapes that comes closest to its predictions:
Breiman and Friedman's alternating conditional expectations.
"""

cimport cython
from libc.math cimport fabs
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from bism._ext.core.arithmetic cimport log, normal_cdf
from bism._ext.core.vector cimport int_vector, real_vector
from bism._ext.hybrid.polynomials.design cimport add_scaled, centre, floats, inner, standardize

cdef enum:
    POWERS = 4  # of the normal scores; the values and their logarithms are the other shapes
    N_KNOTS = 11

cdef double KNOT_GAP = 0.6  # in deviations
cdef double NEARLY_EQUAL = 0.02  # of the gaps around two knots
cdef double LEAST_AGREEMENT = 0.8  # with the first guess; a curve with less is hardly increasing
cdef double NEW_SHAPE = 1e-4  # the least deviation left after the others; below it is rounding


cdef int compare(const void* a, const void* b) noexcept nogil:
    return ((<double*>a)[0] > (<double*>b)[0]) - ((<double*>a)[0] < (<double*>b)[0])


@cython.final
cdef class Curve:
    def __init__(self, bint straight):
        self.straight = straight
        self.values, self.ascending, self.basis = real_vector(), real_vector(), int_vector()

    cdef int settle(self, Py_ssize_t size) except -1:
        """Builds orthonormal shapes over the first `size` values. Shape 0 is the first guess."""
        cdef Py_ssize_t i, _power
        cdef float* shape
        self.size, self.n_shapes = size, 0
        self.basis.resize(size * (1 if self.straight else POWERS + 2))
        if self.straight:
            self.add_values(False)
            return 0
        self.score()
        self.keep_shape()
        for _power in range(POWERS - 1 if self.n_shapes else 0):
            shape = self.shape(self.n_shapes)
            for i in range(size):
                shape[i] = shape[i - size] * floats(self.basis)[i]
            self.keep_shape()
        self.add_values(False)
        if self.ascending.reals[0] > 0 or self.ascending.reals[size - 1] < 0:
            self.add_values(True)
        return 0

    cdef int score(self) except -1:
        """Writes the normal scores as shape 0, drawn straight between a few quantiles.

        Exact ranks would magnify the tiny differences among values that are nearly equal.
        """
        cdef double[N_KNOTS] knots, scores
        cdef Py_ssize_t i, k, count = 0, size = self.size, n_sorted = self.ascending.size
        cdef double value, score, gap
        self.ascending.resize(size)
        cdef double* ascending = self.ascending.reals
        memcpy(ascending + n_sorted, self.values.reals + n_sorted, 8 * (size - n_sorted))
        qsort(ascending, size, sizeof(double), compare)
        for k in range(N_KNOTS):
            score = KNOT_GAP * (k - N_KNOTS // 2)
            i = <Py_ssize_t>(size * normal_cdf(score)) if k else 0
            knots[k] = ascending[i if k < N_KNOTS - 1 else size - 1]
            scores[k] = score
        for k in range(1, N_KNOTS):
            gap = knots[min(k + 1, N_KNOTS - 1)] - knots[max(0, count - 1)]
            if knots[k] - knots[count] > NEARLY_EQUAL * gap:
                count += 1
                knots[count], scores[count] = knots[k], scores[k]
            else:
                scores[count] = (scores[count] + scores[k]) / 2
        for i in range(size):
            value, score = self.values.reals[i], scores[0]
            for k in range(count):
                gap = knots[k + 1] - knots[k]
                score += (scores[k + 1] - scores[k]) * min(max(value - knots[k], 0), gap) / gap
            self.shape(0)[i] = score
        return 0

    cdef void add_values(self, bint logarithm) noexcept:
        """A large offset or scale is taken off first, since floats could not hold it."""
        cdef double* values = self.values.reals
        cdef double reach = 1e-300, first = log(fabs(values[0])) if logarithm else values[0]
        cdef float* shape = self.shape(self.n_shapes)
        cdef Py_ssize_t i
        if logarithm:
            for i in range(self.size):
                shape[i] = log(fabs(values[i])) - first
        else:
            for i in range(self.size):
                reach = max(reach, fabs(values[i] - first))
            for i in range(self.size):
                shape[i] = (values[i] - first) / reach
            self.mean = first + reach * centre(shape, self.size)
            self.deviation = reach * standardize(shape, self.size)
        self.keep_shape()

    cdef void keep_shape(self) noexcept:
        """Keeps what the shape just written adds to the others."""
        cdef float* shape = self.shape(self.n_shapes)
        cdef Py_ssize_t k, _attempt, size = self.size
        centre(shape, size)
        standardize(shape, size)
        for _attempt in range(2):  # the second removes the first one's rounding
            for k in range(self.n_shapes):
                add_scaled(shape, self.shape(k), -inner(shape, self.shape(k), size) / size, size)
            centre(shape, size)
            if standardize(shape, size) < NEW_SHAPE:
                return
        self.n_shapes += 1

    cdef float* shape(self, Py_ssize_t index) noexcept:
        return floats(self.basis) + index * self.size

    cdef void follow(self, const float* predictions, float* targets) noexcept:
        """Writes the curve that is closest to the predictions, or the first guess for NULL."""
        cdef Py_ssize_t k, size = self.size
        cdef double weight
        memset(targets, 0, size * sizeof(float))
        for k in range(self.n_shapes):
            weight = k == 0
            if predictions and not self.straight:
                weight = inner(predictions, self.shape(k), size) / size
            add_scaled(targets, self.shape(k), weight, size)
        standardize(targets, size)
        if predictions and inner(targets, self.shape(0), size) < LEAST_AGREEMENT * size:
            self.follow(NULL, targets)
