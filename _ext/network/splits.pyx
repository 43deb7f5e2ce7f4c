"""The scores of a leaf's splits: a vectorized bound on all, and table look-ups for the few left."""

cimport cython
from libc.math cimport fabsf, llround, sqrt

from bism._ext.core.arithmetic cimport log2
from bism._ext.core.bits cimport lowest_one, mix, pack_row, words_for
from bism._ext.core.heap cimport Entry, outranks
from bism._ext.core.interrupt cimport poll
from bism._ext.popcount cimport active_body, whole_panels
from bism._ext.workspace cimport Workspace


cdef extern from * nogil:
    """
    #include "popcount.h"
    BISM_WIDEN_512(bound_splits)
    """
    void bound_splits_wide(int body, void* job)

cdef int64_t WORK_PER_POLL = 1 << 22
cdef double NATS_PER_UNIT = 0.6931471805599453 / SCORE_UNIT
cdef double MAX_PENALTY = 1e9  # bits: more than any split of the largest population gains

ctypedef struct BoundJob:
    const int32_t* common  # the tallies of the bit's commoner value
    const int32_t* rare
    float* bounds
    uint8_t* promising
    Py_ssize_t stride
    int n_common, n_rare
    float threshold


cdef void bound_splits "bound_splits"(void* shared) noexcept nogil:
    """Bounds n times the mutual information of the bit and each column, in nats.

    A cell of the 2 x 2 table that holds x where e is expected adds x ln(x / e) - x + e, which is
    at most (x - e)^2 / (e + min(x, e)). All four cells have the same |x - e|.
    """
    cdef BoundJob job = (<BoundJob*>shared)[0]
    cdef int n = job.n_common + job.n_rare, right
    cdef float share = <float>job.n_rare / n, rounding = 4e-7 * job.n_rare, half = 0.5
    cdef float twice0 = 2.0 * job.n_common / n, twice1 = 2 * share
    cdef float excess, gap, above, below, a, b, c, d, bound
    cdef Py_ssize_t column
    for column in range(job.stride):
        right = job.common[column] + job.rare[column]
        excess = job.rare[column] - right * share
        gap = fabsf(excess)
        above = half * (gap + excess)
        below = gap - above
        a, b = twice0 * right - above, twice1 * right - below
        c, d = twice0 * (n - right) - below, twice1 * (n - right) - above
        gap += rounding
        bound = gap * gap * (fabsf((a + b) / (a * b)) + fabsf((c + d) / (c * d)))
        job.bounds[column] = bound
        job.promising[column] = (right > 0) & (right < n) & (not bound < job.threshold)


cdef int fill_log_factorials(int64_t* table, Py_ssize_t last) except -1 nogil:
    """Logarithms are sums over prime factors, so that equal ratios get exactly equal scores."""
    cdef int64_t number, power, multiple, logarithm, work = 0
    for number in range(2, last + 1):
        if not table[number]:
            logarithm = 2 * llround(log2(number) * (SCORE_UNIT // 2))  # even: the penalty is half
            power = number
            while power <= last:
                multiple = power
                while multiple <= last:
                    table[multiple] += logarithm
                    multiple += power
                work += last // power
                power *= number
        table[number] += table[number - 1]
        work += 1
        if work > WORK_PER_POLL:
            work = 0
            with gil:
                poll()
    return 0


@cython.final
cdef class Scorer:
    """The Bayesian-Dirichlet score with a penalty per leaf, by default log2(n_strings) / 2."""

    def __cinit__(self, Workspace workspace not None, size_t n_strings, size_t n_bits, penalty):
        if not 0 < n_strings < 1 << 30:
            raise ValueError(f"n_strings cannot be {n_strings}")
        self.n_bits, self.stride = n_bits, whole_panels(n_bits)
        self.bounds = <float*>workspace.take(self.stride, sizeof(float))
        self.promising = <uint8_t*>workspace.take(self.stride, sizeof(uint8_t))
        self.open_tests = <word*>workspace.take(words_for(n_bits), sizeof(word))
        self.log_factorials = <int64_t*>workspace.zeros(n_strings + 2, sizeof(int64_t))
        with nogil:
            fill_log_factorials(self.log_factorials, n_strings + 1)
        if penalty is None:
            self.penalty = -self.score(n_strings - 1, 0) // 2
        else:
            self.penalty = llround(min(<double>penalty, MAX_PENALTY) * SCORE_UNIT)

    cdef uint32_t tie(self, int target, int test) noexcept nogil:
        return mix(self.seed + (<word>target << 32) + test)

    cdef void shortlist(
        self,
        int target,
        int zeros,
        int ones,
        const int32_t* tallies,
        const word* barred,
        Shortlist* best,
    ) noexcept nogil:
        # With m = a + b, a leaf's score is at most -m H + log(sqrt(8 a b / m) / (m + 1)), if that
        # root is 1 or more. The last term is at most log(2 / 3), and less in the larger child.
        cdef int64_t base = self.score(zeros, ones) + self.penalty, gain
        cdef double n = zeros + ones
        cdef double larger = sqrt(min(8.0 * min(zeros, ones), n)) / (n / 2 + 1)
        cdef double slack = log2(larger * 2 / 3) + zeros * log2(zeros / n) + ones * log2(ones / n)
        cdef double floor = (base - slack * SCORE_UNIT - 0.1 * SCORE_UNIT) * NATS_PER_UNIT
        cdef BoundJob job
        job.common, job.n_common = tallies + self.stride * (zeros < ones), max(zeros, ones)
        job.rare, job.n_rare = tallies + self.stride * (zeros >= ones), min(zeros, ones)
        job.bounds, job.promising, job.stride = self.bounds, self.promising, self.stride
        job.threshold = 0.999 * floor  # this and the tenth of a bit above allow for rounding
        bound_splits_wide(active_body(), &job)
        cdef Py_ssize_t group, test
        cdef word left
        cdef int a, b
        best.count = 0
        pack_row(self.promising, self.stride, self.open_tests)
        for group in range(words_for(self.n_bits)):
            left = self.open_tests[group] & ~barred[group]
            while left:
                test = 64 * group + lowest_one(left)
                left &= left - 1
                if self.bounds[test] < job.threshold:
                    continue
                a, b = tallies[test], tallies[self.stride + test]
                gain = self.score(a, b) + self.score(zeros - a, ones - b) - base
                if gain > 0:
                    insert(self, best, target, test, gain)
                    if best.count == KEPT:
                        job.threshold = 0.999 * (floor + best.gains[KEPT - 1] * NATS_PER_UNIT)


cdef inline void insert(
    Scorer scorer, Shortlist* best, int target, int test, int64_t gain
) noexcept nogil:
    cdef int place = best.count
    cdef Entry new = Entry(gain, scorer.tie(target, test), test)
    while place and outranks(
        new, Entry(best.gains[place - 1], scorer.tie(target, best.tests[place - 1]), 0)
    ):
        if place < KEPT:
            best.gains[place], best.tests[place] = best.gains[place - 1], best.tests[place - 1]
        place -= 1
    if place < KEPT:
        best.gains[place], best.tests[place] = gain, test
        best.count = min(best.count + 1, <int>KEPT)
