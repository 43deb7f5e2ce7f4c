# The functions that a search needs, built from + - * / and sqrt in a fixed order. IEEE 754 fixes
# those to the last bit, where libm's and BLAS's results differ from one CPU to another.

from libc.stdint cimport int64_t
from libc.string cimport memcpy


cdef inline double exp(double x) noexcept nogil:
    """Within 2 units of the last place. Past +-708 it stays at its value there."""
    cdef int64_t bits
    cdef double scale
    x = -708.0 if x < -708.0 else x
    x = 708.0 if x > 708.0 else x
    # Adding 1.5 * 2^52 rounds to a whole number, and leaves that in the low bits.
    cdef double shifted = x * 1.4426950408889634 + 6755399441055744.0
    cdef double k = shifted - 6755399441055744.0
    cdef double r = (x - k * 0.693359375) + k * 2.1219444005469057e-4  # ln 2, in two parts
    cdef double square = r * r
    cdef double even = 1 / 2.0 + square * (1 / 24.0 + square * (1 / 720.0 + square * (
        1 / 40320.0 + square * (1 / 3628800.0 + square * (1 / 479001600.0))
    )))
    cdef double odd = 1 / 6.0 + square * (1 / 120.0 + square * (1 / 5040.0 + square * (
        1 / 362880.0 + square * (1 / 39916800.0 + square * (1 / 6227020800.0))
    )))
    memcpy(&bits, &shifted, 8)
    bits = ((bits & 0xFFF) + 1023 & 0x7FF) << 52
    memcpy(&scale, &bits, 8)
    return scale * (1 + (r + square * (even + r * odd)))


cpdef double log(double x) noexcept nogil
cpdef double log2(double x) noexcept nogil  # exact at powers of two
cpdef double pow(double base, double exponent) noexcept nogil  # for a base of 0 or more

cpdef double normal_density(double x) noexcept nogil
cpdef double normal_cdf(double x) noexcept nogil  # to a relative 1e-6, in the tail too
cpdef double normal_quantile(double p) noexcept nogil  # to within 0.0005


cdef inline double dot(const double* a, const double* b, Py_ssize_t size) noexcept nogil:
    """Eight running sums, so that any width of vector gives the same result."""
    cdef double s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0
    cdef Py_ssize_t _step, i
    for _step in range(size >> 3):
        s0, s1, s2, s3 = s0 + a[0] * b[0], s1 + a[1] * b[1], s2 + a[2] * b[2], s3 + a[3] * b[3]
        s4, s5, s6, s7 = s4 + a[4] * b[4], s5 + a[5] * b[5], s6 + a[6] * b[6], s7 + a[7] * b[7]
        a += 8
        b += 8
    for i in range(size & 7):
        s0 += a[i] * b[i]
    return ((s0 + s4) + (s2 + s6)) + ((s1 + s5) + (s3 + s7))
