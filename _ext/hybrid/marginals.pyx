"""Follows each bit's average effect, which shows through noise and through rugged values.

It is a compact GA (Harik, Lobo and Goldberg) that ranks each sample among the recent ones.
"""

cimport cython
from libc.math cimport sqrt

from bism._ext.core.bits cimport get_bit, word
from bism._ext.core.vector cimport real_vector
from bism._ext.engine.trial cimport new_trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.part cimport LEADING, Job

cdef enum:
    RIVALS = 16
    BITS_PER_GAIN = 8  # a shorter climb means that single flips hide a trend that averages show
    LATE_PATIENCE = 50  # passes

cdef double LOUD = 0.4  # of a flip's change; louder noise leaves the walk blind
cdef double QUIET_CLAIM = 0.3, LATE_CLAIM = 0.1


@cython.final
cdef class Sample(Job):
    cdef Trial step(self, Trial outcome):
        cdef Marginals marginals = <Marginals>self.part
        cdef Commons commons = marginals.commons
        cdef Py_ssize_t bit
        if outcome is not None:
            marginals.learn(outcome)
            return None
        cdef Trial trial = new_trial(NULL, commons.n_bits)
        cdef word draws = 0
        for bit in range(commons.n_bits):
            draws = draws >> 16 if bit % 4 else commons.random.bits()
            trial.bits[bit >> 6] |= (
                <word>((draws & 0xFFFF) < 65536 * marginals.odds.reals[bit]) << (bit & 63)
            )
        return trial


@cython.final
cdef class Marginals(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.odds = real_vector(commons.n_bits)
        self.restart(4 * sqrt(commons.n_bits))

    cdef double claim(self) noexcept:
        cdef Findings findings = self.commons.findings
        cdef double claim = 0
        if self.commons.noisy:
            return 2 * LEADING if findings.noise > LOUD * findings.signal else QUIET_CLAIM
        if not findings.opened:
            return 0
        if not findings.model_leads and BITS_PER_GAIN * findings.gains < self.commons.n_bits:
            claim = 3 * LEADING * self.freshness(self.commons.scale)
        if findings.rounds:
            claim += LATE_CLAIM * self.freshness(LATE_PATIENCE * self.commons.scale)
        return claim

    cdef Job start(self):
        return Sample.__new__(Sample)

    cdef int restart(self, double inertia) except -1:
        cdef Py_ssize_t bit
        self.inertia, self.recent, self.n_samples, self.settled_for = inertia, [], 0, 0
        self.goal = self.commons.draw_goal()
        for bit in range(self.odds.size):
            self.odds.reals[bit] = 0.5
        return 0

    cdef int learn(self, Trial trial) except -1:
        cdef Py_ssize_t bit, n_bits = self.odds.size
        cdef double* odds = self.odds.reals
        cdef double pull = 0, spread = 0, margin = min(0.25, 0.5 / n_bits)
        cdef Trial rival
        for rival in self.recent:
            pull += self.goal.compare(trial, rival)
        pull /= RIVALS * self.inertia
        for bit in range(n_bits):
            odds[bit] += pull * (get_bit(trial.bits, bit) - odds[bit])
            odds[bit] = min(max(odds[bit], margin), 1 - margin)
            spread += odds[bit] * (1 - odds[bit])
        if len(self.recent) == RIVALS:
            del self.recent[0]
        self.recent.append(trial)
        self.n_samples += 1
        # Once nearly every bit is decided, it stays for as long again, then starts more slowly.
        self.settled_for += spread < 2 + n_bits / 50.0
        if 2 * self.settled_for > self.n_samples > 10 * self.inertia:
            self.restart(min(2 * self.inertia, 100.0 * n_bits))
        return 0
