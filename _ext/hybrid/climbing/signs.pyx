"""Remembers whether a flip helps, for each pattern of the few bits that decide it.

It rests on comparisons alone, so it holds for a sum of small terms behind any increasing curve.
"""

cimport cython

from bism._ext.core.bits cimport flip_bit, get_bit, lowest_one, words_for
from bism._ext.core.vector cimport int_vector

cdef enum:
    MOST_NEIGHBOURS = 10  # a bit with more is never predicted
    SPARE_SIGHTINGS = 16  # by bit, besides one per pattern; they may conflict later
    MOST_BYTES = 32 << 20
    BYTES_PER_SIGHTING = 250  # besides its string

cdef double RELIABLE = 0.15  # the error rate below which the signs may move a string


@cython.final
cdef class Sighting:
    pass


@cython.final
cdef class Signs:
    def __init__(self, Py_ssize_t n_bits):
        self.n_bits, self.room = n_bits, MOST_BYTES // (BYTES_PER_SIGHTING + 8 * words_for(n_bits))
        self.neighbours = [int_vector() for _ in range(n_bits)]
        self.tables = [int_vector(1) for _ in range(n_bits)]
        self.sightings = [[] for _ in range(n_bits)]
        self.conflicts, self.under_way, self.error_rate = {}, set(), 0.5
        self.stack, self.stacked = int_vector(), int_vector(n_bits)

    cdef Py_ssize_t pattern(self, const word* string, Py_ssize_t bit) noexcept:
        cdef Vector neighbours = <Vector>self.neighbours[bit]
        cdef Py_ssize_t i, pattern = 0
        if neighbours.size > MOST_NEIGHBOURS:
            return -1
        for i in range(neighbours.size):
            pattern |= get_bit(string, neighbours.ints[i]) << i
        return pattern

    cdef int predict(self, const word* string, Py_ssize_t bit) noexcept:
        """1 if flipping the bit should help, -1 if it should harm, 0 for neither, or UNKNOWN."""
        cdef Py_ssize_t pattern = self.pattern(string, bit)
        cdef int code = (<Vector>self.tables[bit]).ints[pattern] if pattern >= 0 else 0
        if not code:
            return UNKNOWN
        return 2 - code % 4 if get_bit(string, bit) else code % 4 - 2

    cdef int observe(self, Trial context, Py_ssize_t bit, int change) except -1:
        cdef int predicted = self.predict(context.bits, bit)
        cdef Sighting sighting = Sighting.__new__(Sighting)
        if predicted != UNKNOWN:
            self.error_rate += ((predicted != change) - self.error_rate) / 100
        sighting.context, sighting.bit = context, bit
        sighting.sign = -change if get_bit(context.bits, bit) else change
        self.room -= self.enter(sighting)
        return 0

    cdef bint enter(self, Sighting sighting) except -1:
        """Returns whether the sighting was kept."""
        cdef Py_ssize_t bit = sighting.bit, pattern = self.pattern(sighting.context.bits, bit)
        cdef list sightings = self.sightings[bit]
        cdef Vector table = self.tables[bit]
        if pattern < 0 or self.room <= 0:
            return False
        cdef int code = table.ints[pattern]
        if not code:
            table.ints[pattern] = 4 * len(sightings) + sighting.sign + 2
        elif code % 4 - 2 != sighting.sign and bit not in self.under_way:
            self.conflicts[bit] = (sightings[code // 4], sighting)
        if code and len(sightings) >= table.size + SPARE_SIGHTINGS:
            return False
        sightings.append(sighting)
        return True

    cdef int link(self, Py_ssize_t bit, Py_ssize_t other) except -1:
        """Makes `other` a neighbour of `bit`, and sorts that bit's sightings out again."""
        cdef Vector neighbours = self.neighbours[bit]
        cdef list sightings = self.sightings[bit]
        if neighbours.holds(other):
            return 0
        neighbours.push(other)
        self.conflicts.pop(bit, None)
        self.tables[bit] = int_vector(1 << min(neighbours.size, MOST_NEIGHBOURS))
        self.sightings[bit] = []
        self.room += len(sightings)
        for sighting in sightings:
            self.room -= self.enter(sighting)
        return 0

    cdef int climb(self, word* string, Random random) except -1:
        """Takes a string as far as the known signs lead, across plateaus too."""
        cdef Py_ssize_t bit
        for bit in range(self.n_bits if self.error_rate < RELIABLE else 0):
            self.mark(bit)
        return self.descend(string, 4 * self.n_bits, random)

    cdef int mend(self, word* string, const word* before, Random random) except -1:
        """Climbs around the bits that have changed since `before`, and only then over them."""
        cdef Py_ssize_t w, over_them
        cdef word changed
        for over_them in range(2 if self.error_rate < RELIABLE else 0):
            for w in range(words_for(self.n_bits)):
                changed = string[w] ^ before[w]
                while changed:
                    if over_them:
                        self.mark(64 * w + lowest_one(changed))
                    else:
                        self.mark_neighbours(64 * w + lowest_one(changed))
                    changed &= changed - 1
            self.descend(string, 0, random)
        return 0

    cdef int mark(self, Py_ssize_t bit) except -1:
        if not self.stacked.ints[bit]:
            self.stacked.ints[bit] = True
            self.stack.push(bit)
        return 0

    cdef int mark_neighbours(self, Py_ssize_t bit) except -1:
        cdef Vector neighbours = <Vector>self.neighbours[bit]
        cdef Py_ssize_t i
        for i in range(neighbours.size):
            self.mark(neighbours.ints[i])
        return 0

    cdef int descend(self, word* string, Py_ssize_t drift, Random random) except -1:
        """Makes the flips that should help, from the marked bits outwards, at no evaluation.

        It also makes up to `drift` flips that should change nothing.
        """
        cdef Py_ssize_t bit, flips_left = drift + 2 * self.stack.size  # wrong signs can form a loop
        cdef int change
        while self.stack.size:
            bit = self.stack.pop_at(random.below(self.stack.size))
            self.stacked.ints[bit] = False
            change = self.predict(string, bit)
            if flips_left and (change == 1 or (change == 0 and drift)):
                drift -= change == 0
                flips_left -= 1
                flip_bit(string, bit)
                self.mark_neighbours(bit)
        return 0
