cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.gaussian.distances cimport Distances
from bism._ext.gaussian.factor cimport Factor
from bism._ext.workspace cimport Workspace

# The parameters, in order. The distances' weights follow.
cdef enum:
    DECAY, JOINT, ADDITIVE, NOISE, CROWDING, N_SHARED


@cython.final
cdef class GaussianProcess:
    cdef Variables variables
    cdef Distances distances
    cdef Factor factor
    cdef Vector logs, centres, spreads  # the parameters' logarithms, and the prior on those
    cdef double decay, joint, additive, noise, crowding
    cdef Vector blurs  # by point: the variance of its target, besides the noise
    cdef Vector counted  # a mask of the bits whose ones are counted
    cdef Py_ssize_t n_counted
    cdef Vector ones  # by point
    cdef Vector targets  # by point; `condition` fills in a NaN
    cdef Vector weights  # by point: the inverse of the covariance matrix times the targets
    cdef Vector column, apart, at_focus, panel  # scratch
    cdef double offset, scale  # of the values given to `fit`

    cdef int clear(self, Py_ssize_t capacity) except -1
    cdef void expect_noise(self) noexcept
    cdef void place(self, const word* string, double blur) noexcept
    cdef void truncate(self, Py_ssize_t size) noexcept
    cdef void factorize(self, double* apart, double* joint) noexcept
    cdef double condition(self) noexcept
    cdef int train(self, Py_ssize_t steps, Workspace workspace) except -1
    cdef void adopt_parameters(self) noexcept
    cdef void differentiate(self, const double* apart, const double* joint,
                            double* gradient) noexcept
    cdef double ones_in(self, const word* string) noexcept
    cdef double sparsity(self, const word* string) noexcept
    cdef void joint_part(self, const double* apart, double ones, Py_ssize_t count,
                         double* joint) noexcept
    cdef void add_additive_part(self, const double* apart, Py_ssize_t count,
                                double* column) noexcept
    cdef double* covariances(self, const word* string) noexcept
    cdef void forecast(self, const word* strings, Py_ssize_t count, bint as_gains, double* means,
                       double* variances) noexcept
    cdef double prior_variance(self) noexcept
    cdef double gain_variance(self, double apart, double ones) noexcept
    cdef Py_ssize_t n_bytes(self) noexcept

    cdef inline double fitted(self, Py_ssize_t point) noexcept:
        """The mean at one of its points."""
        cdef double noise = self.noise + self.blurs.reals[point]
        return self.targets.reals[point] - noise * self.weights.reals[point]


cdef (double, double) standardize(double* values, Py_ssize_t count) noexcept
