"""Increasing maps from a function's values to targets that a Gaussian process can fit.

A value is first measured by its shortfall from the best, in units of the median's shortfall.
"""

from libc.math cimport INFINITY, isfinite
from libc.stdlib cimport qsort

from bism._ext.core.arithmetic cimport log
from bism._ext.core.vector cimport real_vector
from bism._ext.gaussian.process cimport standardize

# A shortfall counts in full up to the knee, and by its logarithm from a length past that on.
cdef double[N_WARPS] KNEES = [1, 1e9, 0, 0, 0]
cdef double[N_WARPS] LENGTHS = [1, 1, 2, 0.4, 0.08]
cdef double FAILURE_QUANTILE = 0.25  # bad enough to steer away, and not so bad as to be a cliff
cdef double LONGEST_SHORTFALL = 1e3  # even the logarithm of a longer one would dwarf the others


cdef int ascending(const void* a, const void* b) noexcept nogil:
    return ((<double*>a)[0] > (<double*>b)[0]) - ((<double*>a)[0] < (<double*>b)[0])


cdef double warp(Vector values, Py_ssize_t kind, double* targets) except? -1:
    """Fills standardized targets, and returns the logarithm of the map's Jacobian.

    A NaN is a failure. An infinite value counts as the nearest finite one.
    """
    cdef Vector ranked = real_vector()
    cdef Py_ssize_t j, n = values.size
    cdef double value, shortfall, stretch, jacobian = 0, knee = KNEES[kind], length = LENGTHS[kind]
    for j in range(n):
        if isfinite(values.reals[j]):
            ranked.push_real(values.reals[j] / 2)  # so that no difference overflows
    if not ranked.size:
        ranked.push_real(0)
    qsort(ranked.reals, ranked.size, sizeof(double), ascending)
    cdef double worst = ranked.reals[0], best = ranked.reals[ranked.size - 1]
    j = (ranked.size - 1) // 2
    while j and ranked.reals[j] == best:
        j -= 1
    cdef double unit = best - ranked.reals[j] or 1
    cdef double failure = ranked.reals[min(j, <Py_ssize_t>(FAILURE_QUANTILE * ranked.size))]
    for j in range(n):
        value = values.reals[j] / 2
        if not isfinite(value):
            value = best if value == INFINITY else worst if value == -INFINITY else failure
            value -= best == worst and values.reals[j] != INFINITY
        shortfall = min(LONGEST_SHORTFALL, (best - value) / unit)
        targets[j] = -shortfall
        if shortfall > knee:
            stretch = log(1 + (shortfall - knee) / length)
            targets[j] = -knee - length * stretch
            jacobian -= stretch if isfinite(values.reals[j]) else 0
    return jacobian - ranked.size * log(standardize(targets, n)[1])
