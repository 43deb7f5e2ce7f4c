"""A hill climb over bits or groups of bits, one string at a time."""

from bism._ext.bits cimport flip_bit
from bism._ext.vector cimport counting

cdef enum:
    MOST_PASSES = 8


cdef class Climb:
    """Makes one pass in random order, or with `to_the_top` goes on until no flip improves."""

    cdef Trial step(self, Trial outcome):
        """Takes the start's outcome first. Returns the next string, or None at the end."""
        if self.current is None:
            self.current = outcome
        elif self.goal.compare(outcome, self.current) > 0:
            self.current = outcome
            if self.to_the_top and self.turn < (MOST_PASSES - 1) * self.order.size:
                self.turns_left = self.order.size - 1
        if not self.turns_left:
            return None
        cdef Trial trial = self.current.blank()
        cdef int variable = self.order.ints[self.turn % self.order.size]
        self.turn += 1
        self.turns_left -= 1
        if self.groups is None:
            flip_bit(trial.bits, variable)
        else:
            flip_group(trial, self.groups[variable])
        return trial


cdef Climb new_climb(Goal goal, Random random, list groups, Py_ssize_t n_bits, bint to_the_top):
    cdef Climb climb = Climb()
    climb.goal, climb.groups, climb.to_the_top = goal, groups, to_the_top
    climb.order = counting(n_bits if groups is None else len(groups))
    climb.turns_left = climb.order.size
    random.shuffle(climb.order.ints, climb.order.size)
    return climb


cdef void flip_group(Trial trial, Vector group) noexcept:
    cdef Py_ssize_t i
    for i in range(group.size):
        flip_bit(trial.bits, group.ints[i])
