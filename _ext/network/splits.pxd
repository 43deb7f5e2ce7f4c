cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from bism._ext.core.bits cimport word

cdef enum:
    SCORE_UNIT = 1 << 30  # one bit: scores are integers, so that equal gains compare equal
    KEPT = 4  # a leaf's best splits; the later ones stand in when the first would close a cycle

ctypedef struct Shortlist:  # best first
    int64_t gains[KEPT]
    int tests[KEPT]
    int count


# Tallies are, for each column, the ones among a leaf's rows in which its bit is 0, and after
# `stride` numbers the same where it is 1.
@cython.final
cdef class Scorer:
    cdef int64_t* log_factorials
    cdef int64_t penalty
    cdef Py_ssize_t n_bits, stride
    cdef word seed
    cdef float* bounds
    cdef uint8_t* promising
    cdef word* open_tests  # the same, packed

    cdef inline int64_t score(self, Py_ssize_t zeros, Py_ssize_t ones) noexcept nogil:
        """log2(a! b! / (a + b + 1)!)"""
        cdef const int64_t* table = self.log_factorials
        return table[zeros] + table[ones] - table[zeros + ones + 1]

    cdef inline bint may_gain(self, Py_ssize_t zeros, Py_ssize_t ones) noexcept nogil:
        """No split beats the one into two pure leaves."""
        return self.score(zeros, 0) + self.score(0, ones) - self.score(zeros, ones) > self.penalty

    cdef uint32_t tie(self, int target, int test) noexcept nogil

    # The best splits that gain, among the tests whose bits in `barred` are clear.
    cdef void shortlist(
        self,
        int target,
        int zeros,
        int ones,
        const int32_t* tallies,
        const word* barred,
        Shortlist* best,
    ) noexcept nogil
