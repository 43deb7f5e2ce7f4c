"""Finds which bit sways a flip that helped in one string and not in another, by bisection."""

cimport cython
from libc.math cimport sqrt

from bism._ext.core.bits cimport flip_bit, get_bit
from bism._ext.core.vector cimport Vector, int_vector
from bism._ext.hybrid.polynomials.hunt cimport flipped

cdef enum:
    NEAR_SUSPECTS = 40
    LEAN = 3  # about as many suspects are equally likely


@cython.final
cdef class Resolve:
    """The sighting's sign holds with the first `low` suspects flipped, and not with `high`."""

    def __init__(self, Signs signs, Goal goal):
        """Takes on the latest of the signs' conflicts."""
        cdef Sighting other
        self.signs, self.goal = signs, goal
        self.sighting, other = signs.conflicts.popitem()[1]
        self.suspects = Bisection(differences(signs, self.sighting, other))
        signs.under_way.add(self.sighting.bit)

    cdef Trial step(self, Trial outcome):
        """Takes None at first. Returns the next string, or None at the end."""
        cdef Bisection suspects = self.suspects
        cdef Py_ssize_t bit = self.sighting.bit
        cdef Trial trial
        cdef int change
        if self.phase == CONTEXT:
            self.phase, self.context, trial = FLIP, outcome, outcome.blank()
            flip_bit(trial.bits, bit)
            return trial
        if self.phase == FLIP:
            change = self.goal.compare(outcome, self.context)
            change = -change if get_bit(self.context.bits, bit) else change
            suspects.narrow(change != self.sighting.sign)
        if suspects.ended():
            self.signs.under_way.discard(bit)
            if suspects.high:
                self.signs.link(bit, suspects.culprit())
                self.signs.link(suspects.culprit(), bit)
            return None
        # Near suspects come first and are likelier, so the split is at a geometric mean.
        suspects.middle = <Py_ssize_t>sqrt((suspects.low + LEAN) * (suspects.high + LEAN)) - LEAN
        suspects.middle, self.phase = max(suspects.middle, suspects.low + 1), CONTEXT
        return flipped(self.sighting.context, suspects.between(0, suspects.middle))


cdef Vector differences(Signs signs, Sighting one, Sighting other):
    """The other bits in which two strings differ, nearest in the known graph first."""
    cdef Trial first = one.context, second = other.context
    cdef Py_ssize_t bit = one.bit
    cdef Vector near, order = int_vector(), found = int_vector()
    cdef Vector seen = int_vector(first.n_bits)
    cdef Py_ssize_t i, done = 0
    order.push(bit)
    seen.ints[bit] = True
    while done < order.size < NEAR_SUSPECTS:
        near = signs.neighbours[order.ints[done]]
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
