"""Logarithms, powers and the normal distribution, with the same result on any CPU."""

from libc.math cimport INFINITY, NAN, fabs, frexp, sqrt

cdef double LN_2 = 0.6931471805599453
cdef double ROOT_HALF = 0.7071067811865476
cdef double DENSITY_AT_0 = 0.3989422804014327
cdef double SERIES_UP_TO = 3  # deviations; past it the continued fraction converges sooner


cdef inline double log_of_fraction(double x, int* exponent) noexcept nogil:
    """Splits x into m 2^exponent with m near 1, and gives log m = 2 atanh((m - 1) / (m + 1))."""
    cdef double m = frexp(x, exponent)
    if m < ROOT_HALF:
        m *= 2
        exponent[0] -= 1
    cdef double t = (m - 1) / (m + 1), u = t * t, v = u * u
    return 2 * t + 2 * t * u * (
        1 / 3.0 + v * (1 / 7.0 + v * (1 / 11.0 + v * (1 / 15.0 + v * (1 / 19.0))))
        + u * (1 / 5.0 + v * (1 / 9.0 + v * (1 / 13.0 + v * (1 / 17.0 + v * (1 / 21.0)))))
    )


cpdef double log(double x) noexcept nogil:
    cdef int exponent
    if not 0 < x < INFINITY:
        return -INFINITY if x == 0 else NAN if x < 0 else x
    cdef double fraction = log_of_fraction(x, &exponent)
    return exponent * LN_2 + fraction


cpdef double log2(double x) noexcept nogil:
    cdef int exponent
    if not 0 < x < INFINITY:
        return log(x)
    cdef double fraction = log_of_fraction(x, &exponent)
    return exponent + fraction / LN_2


cpdef double pow(double base, double exponent) noexcept nogil:
    if exponent == 0 or (base == 0 and exponent > 0):
        return exponent == 0
    return exp(exponent * log(base))


cpdef double normal_density(double x) noexcept nogil:
    return DENSITY_AT_0 * exp(-0.5 * x * x)


cpdef double normal_cdf(double x) noexcept nogil:
    """Abramowitz and Stegun's 26.2.11 in the middle, and 26.2.14 in the tails."""
    cdef double term = x, total = x, z = fabs(x), tail = z
    cdef int n = 1
    if z < SERIES_UP_TO:
        while fabs(term) > 1e-11 * fabs(total):
            n += 2
            term *= x * x / n
            total += term
        return 0.5 + normal_density(x) * total
    for n in range(14, 0, -1):
        tail = z + n / tail
    tail = normal_density(z) / tail
    return tail if x < 0 else 1 - tail


cpdef double normal_quantile(double p) noexcept nogil:
    """Abramowitz and Stegun's 26.2.23, for 0 < p < 1."""
    cdef double t = sqrt(-2 * log(min(p, 1 - p)))
    cdef double z = t - (2.515517 + t * (0.802853 + t * 0.010328)) / (
        1 + t * (1.432788 + t * (0.189269 + t * 0.001308))
    )
    return 0 if p == 0.5 else z if p > 0.5 else -z
