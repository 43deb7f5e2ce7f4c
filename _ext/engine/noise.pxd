cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Tally:
    cdef Trial first  # the evaluation that made the string stand out, and so was probably lucky
    cdef Trial mean  # the string with the means of its later, fresh outputs, or else `first`
    cdef Vector squares  # each fresh output's sum of squared deviations
    cdef Py_ssize_t n_fresh, n_failed
    cdef Py_ssize_t n_out  # repeats that are under way
    cdef Trial estimate  # of its true outputs, from all its values
    cdef double stake  # what a repeat may gain, in deviations of the noise
    cdef bint leads

    cdef int add(self, Trial trial) except -1
    cdef Tally copy(self)


@cython.final
cdef class Noise:
    cdef Vector variances  # of each output, pooled over the strings
    cdef Vector deviations  # their roots, enlarged while they rest on few repeats
    cdef Py_ssize_t degrees  # of freedom
    cdef Py_ssize_t alert  # repeats for which a second freak value would be believed
    cdef double luck  # how far a first value tends to pass the fresh ones, in deviations
    cdef Vector weights, n_steps  # each deviation as a share of the steps between strings
    cdef Trial previous

    cdef int fit(self, Trial trial) except -1
    cdef int learn(self, Tally tally, Trial repeat) except -1
    cdef int watch(self, Trial trial, Trial leader) except -1
    cdef double weight(self) noexcept
    cdef Trial estimate(self, Tally tally)
    cdef Trial shifted(self, Trial trial, double deviations)
    cdef double standard_error(self, Tally tally, Py_ssize_t output) noexcept
    cdef Noise copy(self)


cdef enum:
    ENOUGH_SAMPLES = 10  # fresh values, for a mean to stand on its own
    ENOUGH_DEGREES = 3  # for the size of the noise to be roughly known
    MOST_OUTPUTS = 512
