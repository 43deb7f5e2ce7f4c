from bism._ext.core.vector cimport Vector


cdef class Bisection:
    cdef Vector pool
    cdef Py_ssize_t low, high  # the culprit is in pool[low:high]
    cdef Py_ssize_t middle  # where the test under way splits that

    cdef Vector between(self, Py_ssize_t start, Py_ssize_t stop)

    cdef inline void narrow(self, bint before_middle) noexcept:
        if before_middle:
            self.high = self.middle
        else:
            self.low = self.middle

    cdef inline bint ended(self) noexcept:
        return self.high - self.low <= 1

    cdef inline int culprit(self) noexcept:
        return self.pool.ints[self.high - 1]
