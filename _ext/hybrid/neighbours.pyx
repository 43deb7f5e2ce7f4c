"""Finds which bit sways a flip that helped in one string and not in another, by bisection."""

cimport cython
from libc.math cimport sqrt

from bism._ext.core.bits cimport flip_bit, get_bit
from bism._ext.core.vector cimport int_vector
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.part cimport Job
from bism._ext.hybrid.signs cimport Sighting

cdef enum:
    NEAR_SUSPECTS = 40


@cython.final
cdef class Resolve(Job):
    """With the first `low` suspects flipped the sighting's sign holds; with `high` it does not."""

    cdef Sighting sighting
    cdef Vector suspects
    cdef Py_ssize_t low, high, middle
    cdef Trial before

    cdef Trial step(self, Trial outcome):
        cdef Neighbours part = <Neighbours>self.part
        cdef Py_ssize_t i, bit = self.sighting.bit
        cdef Trial trial
        cdef int change
        if outcome is not None and self.before is None:
            self.before, trial = outcome, outcome.blank()
            flip_bit(trial.bits, bit)
            return trial
        if outcome is not None:
            change = part.commons.first_objective.compare(outcome, self.before)
            if (-change if get_bit(self.before.bits, bit) else change) == self.sighting.sign:
                self.low = self.middle
            else:
                self.high = self.middle
            self.before = None
        if self.high - self.low <= 1:
            part.under_way.discard(bit)
            if self.high:
                part.signs.link(bit, self.suspects.ints[self.high - 1])
                part.signs.link(self.suspects.ints[self.high - 1], bit)
            return None
        # Near suspects come first and are likelier, so the split leans towards them.
        self.middle = <Py_ssize_t>sqrt((self.low + 3.0) * (self.high + 3.0)) - 3
        self.middle = max(self.middle, self.low + 1)
        trial = self.sighting.context.blank()
        for i in range(self.middle):
            flip_bit(trial.bits, self.suspects.ints[i])
        return trial


@cython.final
cdef class Neighbours(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.under_way, commons.findings.signs_wanted = set(), True

    cdef double claim(self) noexcept:
        cdef Findings findings = self.commons.findings
        return findings.opened and findings.rounds > 0 and not self.commons.noisy

    cdef Job start(self):
        cdef Resolve job
        cdef Sighting other
        self.signs = self.commons.findings.signs
        while self.signs is not None and self.signs.conflicts:
            bit, sightings = self.signs.conflicts.popitem()
            if bit not in self.under_way:
                job = Resolve()
                job.sighting, other = sightings
                job.suspects = self.suspects(bit, job.sighting.context, other.context)
                job.high = job.suspects.size
                self.under_way.add(bit)
                return job
        return None

    cdef Vector suspects(self, Py_ssize_t bit, Trial first, Trial second):
        """The other bits in which two strings differ, nearest in the known graph first."""
        cdef Vector near, order = int_vector(), found = int_vector()
        cdef Vector seen = int_vector(first.n_bits)
        cdef Py_ssize_t i, done = 0
        order.push(bit)
        seen.ints[bit] = True
        while done < order.size < NEAR_SUSPECTS:
            near = self.signs.neighbours[order.ints[done]]
            done += 1
            for i in range(near.size):
                if not seen.ints[near.ints[i]]:
                    seen.ints[near.ints[i]] = True
                    order.push(near.ints[i])
        for i in range(first.n_bits):
            if not seen.ints[i]:
                order.push(i)
        for i in range(1, order.size):
            if get_bit(first.bits, order.ints[i]) != get_bit(second.bits, order.ints[i]):
                found.push(order.ints[i])
        return found
