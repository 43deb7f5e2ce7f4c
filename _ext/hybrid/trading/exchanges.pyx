"""Moves from one allowed point to another, and learns which of them pay.

A move is one change with what the rules ask in return, or a reordering of values, which keeps any
rule on how often each is used, whether or not that rule is known.
"""

cimport cython
from libc.math cimport sqrt

from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport int_vector, real_vector

cdef enum:
    SLOTS_PER_APPRAISAL = 64  # for each move, so that a move's cost does not grow with the space
    LONGEST_SEARCH = 32  # draws for a partner to swap with
    DRAWN_TO_CHANGE = 12  # changes, of which the most promising is made
    DRAWN_TO_FILL = 16

cdef double EXPLORATION = 0.7  # the weight of a slot's doubt against its worth
cdef double MEMORY = 0.995  # of a kind's record, from one of its moves to the next
cdef double FIRST_GAINS = 0.5, FIRST_TRIES = 4  # assumed of each kind, so that none dies out


@cython.final
cdef class Exchanges:
    def __init__(self, Commons commons):
        self.commons, self.slots = commons, Slots(commons.variables)
        self.worths, self.appeal = Worths(self.slots.count), real_vector(self.slots.count)
        self.moved, self.items = int_vector(), int_vector()
        self.tries, self.gains = real_vector(N_KINDS), real_vector(N_KINDS)

    cdef Kind draw_kind(self) noexcept:
        """In proportion to how often each has gained of late."""
        cdef double shares[N_KINDS]
        cdef double total = 0
        cdef int kind, count = SWAP + 1 if self.commons.variables.binary else N_KINDS
        for kind in range(count):
            total += (self.gains.reals[kind] + FIRST_GAINS) / (self.tries.reals[kind] + FIRST_TRIES)
            shares[kind] = total
        total *= self.commons.random.uniform()
        for kind in range(count):
            if total < shares[kind]:
                return <Kind>kind
        return PROMISING

    cdef Trial propose(self, Trial base, Kind kind, Goal goal):
        """None if the move led nowhere."""
        cdef Trial trial = base.blank()
        if kind == PROMISING:
            self.appraise(goal)
            self.change_one(trial.bits, DRAWN_TO_CHANGE)
        elif kind == BLIND:
            self.change_one(trial.bits, 1)
        else:
            self.reorder(trial.bits, kind)
        if self.commons.rules.mend_by(
            trial.bits, base.bits, self.appeal if kind == PROMISING else None
        ) and not trial.same_bits(base):
            if kind == PROMISING and self.commons.rules.bind():
                self.fill(trial.bits, base.bits)
            return trial
        self.tries.reals[<int>kind] += 1
        return None

    cdef int appraise(self, Goal goal) except -1:
        """Draws each slot's worth within its doubt (Thompson sampling), some slots at a time."""
        cdef Random random = self.commons.random
        cdef Py_ssize_t _step, slot, count = self.slots.count
        cdef Py_ssize_t steps = SLOTS_PER_APPRAISAL if goal is self.appraised_for else count
        for _step in range(min(count, steps)):
            slot = self.last_appraised = (self.last_appraised + 1) % count
            self.appeal.reals[slot] = self.worths.mean(slot, goal) + EXPLORATION * sqrt(
                self.worths.filter.doubt(0, slot)
            ) * (random.uniform() - random.uniform())
        self.appraised_for = goal
        return 0

    cdef double promise(self, const word* string, Py_ssize_t variable, word value) noexcept:
        cdef word old = self.slots.variables.get(string, variable)
        return (
            self.appeal.reals[self.slots.of(variable, value)]
            - self.appeal.reals[self.slots.of(variable, old)]
        )

    cdef int change_one(self, word* string, Py_ssize_t draws) except -1:
        """Makes the most promising of some random changes."""
        cdef Variables variables = self.commons.variables
        cdef Random random = self.commons.random
        cdef Py_ssize_t _draw, variable, chosen = -1
        cdef word value, best = 0
        for _draw in range(draws):
            variable = random.below(variables.count)
            value = variables.other(variable, variables.get(string, variable), random)
            if chosen < 0 or self.promise(string, variable, value) > self.promise(
                string, chosen, best
            ):
                chosen, best = variable, value
        variables.put(string, chosen, best)
        return 0

    cdef int fill(self, word* string, const word* base) except -1:
        """Uses the room that a move has left, by promising changes that need nothing in return."""
        cdef Variables variables = self.commons.variables
        cdef Random random = self.commons.random
        cdef Py_ssize_t _draw, variable
        cdef word old, value
        for _draw in range(DRAWN_TO_FILL):
            variable = random.below(variables.count)
            old = variables.get(string, variable)
            value = variables.other(variable, old, random)
            if old == variables.get(base, variable) and self.promise(string, variable, value) > 0:
                if not self.commons.rules.allows_change(base, variable, value):
                    if self.commons.rules.allows_change(string, variable, value):
                        variables.put(string, variable, value)
        return 0

    cdef int reorder(self, word* string, Kind kind) except -1:
        """Swaps two values, or reverses or rotates those of a run of variables of one size."""
        cdef Variables variables = self.commons.variables
        cdef Random random = self.commons.random
        cdef Py_ssize_t _draw, other, step, first = random.below(variables.count), last = first
        for _draw in range(LONGEST_SEARCH):
            other = random.below(variables.count)
            if variables.size(other) == variables.size(first) and (
                variables.get(string, other) != variables.get(string, first)
            ):
                last = other
                break
        if kind == SWAP:
            return swap(variables, string, first, last)
        step = 1 if first < last else -1
        while (last - first) * step > 0:
            if kind == REVERSAL:
                swap(variables, string, first, last)
                last -= step
            else:
                swap(variables, string, first, first + step)
            first += step
        return 0

    cdef int learn(self, Trial base, Trial outcome, Kind kind, bint gained) except -1:
        cdef Variables variables = self.commons.variables
        cdef Py_ssize_t i, variable
        self.tries.reals[<int>kind] = MEMORY * self.tries.reals[<int>kind] + 1
        self.gains.reals[<int>kind] = MEMORY * self.gains.reals[<int>kind] + (
            gained and not outcome.repeated
        )
        if outcome.repeated:
            return 0
        variables.differing(base.bits, outcome.bits, self.moved)
        self.items.size = 0
        for i in range(self.moved.size):
            variable = self.moved.ints[i]
            if not self.slots.is_wide(variable):
                self.items.push(self.slots.of(variable, variables.get(outcome.bits, variable)))
                self.items.push(~self.slots.of(variable, variables.get(base.bits, variable)))
        return self.worths.learn(base, outcome, self.items)


cdef int swap(Variables variables, word* string, Py_ssize_t a, Py_ssize_t b) noexcept:
    cdef word value = variables.get(string, a)
    if variables.size(a) == variables.size(b):
        variables.put(string, a, variables.get(string, b))
        variables.put(string, b, value)
    return 0
