"""Finds which bit sways a flip that helped in one string and not in another, by bisection."""

cimport cython
from libc.math cimport sqrt

from bism._ext.core.bits cimport flip_bit, get_bit
from bism._ext.core.vector cimport int_vector
from bism._ext.hybrid.bisection cimport Bisection
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.hunt cimport flipped
from bism._ext.hybrid.part cimport Job
from bism._ext.hybrid.signs cimport Sighting

cdef enum:
    NEAR_SUSPECTS = 40
    LEAN = 3  # about as many suspects are equally likely

# What a job has out: nothing yet, a string, or that string with the sighting's bit flipped.
cdef enum Phase:
    NEW, CONTEXT, FLIP


@cython.final
cdef class Resolve(Job):
    """The sighting's sign holds with the first `low` suspects flipped, and not with `high`."""

    cdef Sighting sighting
    cdef Bisection suspects
    cdef Phase phase
    cdef Trial context

    cdef Trial step(self, Trial outcome):
        cdef Neighbours part = <Neighbours>self.part
        cdef Bisection suspects = self.suspects
        cdef Py_ssize_t bit = self.sighting.bit
        cdef Trial trial
        cdef int change
        if self.phase == CONTEXT:
            self.phase, self.context, trial = FLIP, outcome, outcome.blank()
            flip_bit(trial.bits, bit)
            return trial
        if self.phase == FLIP:
            change = part.commons.first_objective.compare(outcome, self.context)
            change = -change if get_bit(self.context.bits, bit) else change
            suspects.narrow(change != self.sighting.sign)
        if suspects.ended():
            part.under_way.discard(bit)
            if suspects.high:
                part.signs.link(bit, suspects.culprit())
                part.signs.link(suspects.culprit(), bit)
            return None
        # Near suspects come first and are likelier, so the split is at a geometric mean.
        suspects.middle = <Py_ssize_t>sqrt((suspects.low + LEAN) * (suspects.high + LEAN)) - LEAN
        suspects.middle, self.phase = max(suspects.middle, suspects.low + 1), CONTEXT
        return flipped(self.sighting.context, suspects.between(0, suspects.middle))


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
                job.suspects = Bisection(self.suspects(bit, job.sighting.context, other.context))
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
