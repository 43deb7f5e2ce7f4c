from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport fabs, floor


cdef inline bint same_but_for_rounding(double a, double b) noexcept nogil:
    """Equal within 32 machine epsilons. Two whole numbers that floats hold exactly never round."""
    cdef double size = max(fabs(a), fabs(b))
    if a == b:
        return True
    if not fabs(a - b) <= 32 * DBL_EPSILON * size or size > DBL_MAX:
        return False
    return size > 9007199254740992.0 or a != floor(a) or b != floor(b)


cdef inline bint at_least(double a, double b) noexcept nogil:
    return a >= b or same_but_for_rounding(a, b)


cdef inline bint covers(const double* a, const double* b, Py_ssize_t size) noexcept nogil:
    """Whether point a equals or dominates point b, where larger is better."""
    cdef Py_ssize_t i
    for i in range(size):
        if not at_least(a[i], b[i]):
            return False
    return True
