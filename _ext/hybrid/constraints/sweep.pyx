"""Probes each single change of one string, and records which constraints it moves."""

cimport cython
from libc.math cimport sqrt

from bism._ext.core.variables cimport Subset, Variables
from bism._ext.core.vector cimport int_vector, real_vector

cdef enum:
    STEPS_IN_WIDE = 4096  # a short step passes no kink, and one this long is not lost in rounding


@cython.final
cdef class Sweep:
    """Where a change would break a subset's size, a fixed partner changes the other way."""

    def __init__(self, Slots slots, Trial base, Vector wanted, Random random):
        cdef Variables variables = slots.variables
        cdef Py_ssize_t i, k, item, first
        cdef Subset subset
        self.slots, self.base, self.wanted, self.slot = slots, base, wanted, -1
        self.moved, self.margins = [None] * base.margins.size, [None] * base.margins.size
        for i in range(wanted.size):
            self.moved[wanted.ints[i]], self.margins[wanted.ints[i]] = int_vector(), real_vector()
        self.members, self.outsiders, self.sizes = int_vector(), int_vector(), int_vector()
        for k in range(variables.n_subsets):
            subset = variables.subset(k)
            self.members.push(-1)
            self.outsiders.push(-1)
            self.sizes.push(variables.chosen(base.bits, subset))
            first = random.below(subset.stop - subset.start)
            for i in range(subset.stop - subset.start):
                item = subset.start + (first + i) % (subset.stop - subset.start)
                (self.members if variables.get(base.bits, item) else self.outsiders).ints[k] = item

    cdef Trial next_probe(self):
        """None at the end."""
        cdef Variables variables = self.slots.variables
        cdef Py_ssize_t variable, subset, partner
        cdef word value
        cdef Trial probe
        while self.slot + 1 < self.slots.count:
            self.slot += 1
            variable, value = self.slots.owners.ints[self.slot], self.probed_value(self.slot)
            if value == variables.get(self.base.bits, variable):
                continue
            probe, subset = probe_of(self.base), variables.subset_index(variable)
            variables.put(probe.bits, variable, value)
            if subset >= 0 and not self.fits_subset(subset, value):
                partner = (self.members if value else self.outsiders).ints[subset]
                if partner < 0:
                    continue
                variables.put(probe.bits, partner, 1 - value)
            return probe
        return None

    cdef int take(self, Trial probe) except -1:
        cdef Py_ssize_t i, k
        for i in range(self.wanted.size):
            k = self.wanted.ints[i]
            if probe.margins.reals[k] != self.base.margins.reals[k]:
                (<Vector>self.moved[k]).push(self.slot)
                (<Vector>self.margins[k]).push_real(probe.margins.reals[k])
        return 0

    cdef word probed_value(self, Py_ssize_t slot) noexcept:
        cdef Py_ssize_t variable = self.slots.owners.ints[slot]
        if not self.slots.is_wide(variable):
            return self.slots.value(slot)
        cdef word size = self.slots.variables.size(variable), step = 1 + size // STEPS_IN_WIDE
        cdef word value = self.slots.variables.get(self.base.bits, variable)
        return value + step if value + step < size else value - min(step, value)

    cdef bint fits_subset(self, Py_ssize_t subset, int added) noexcept:
        cdef Subset sizes = self.slots.variables.subset(subset)
        return sizes.least <= self.sizes.ints[subset] + 2 * added - 1 <= sizes.most

    cdef int slopes(self, Py_ssize_t constraint, bint rooted, Vector slots,
                    Vector slopes) except -1:
        """Fills in the slots that move the constraint's `straightened` margin, and by how much."""
        cdef Vector moved = self.moved[constraint], margins = self.margins[constraint]
        cdef double change, start = straightened(self.base.margins.reals[constraint], rooted)
        cdef Py_ssize_t i, slot
        slots.size = slopes.size = 0
        for i in range(moved.size):
            slot, change = moved.ints[i], straightened(margins.reals[i], rooted) - start
            if self.slots.is_wide(self.slots.owners.ints[slot]):
                change /= <double>self.probed_value(slot) - self.slots.amount(self.base.bits, slot)
            slots.push(slot)
            slopes.push_real(change)
        return self.part_partners(slots, slopes) if self.sizes.size else 0

    cdef int part_partners(self, Vector slots, Vector slopes) except -1:
        """Takes out what the partners added. At a fixed size, slopes are relative to one item's."""
        cdef Vector dense = real_vector(self.slots.count)
        cdef Py_ssize_t i, k, partner
        cdef int added
        cdef double share
        cdef Subset subset
        for i in range(slots.size):
            dense.reals[slots.ints[i]] = slopes.reals[i]
        for k in range(self.sizes.size):
            subset = self.slots.variables.subset(k)
            for added in (1, 0):
                partner = (self.members if added else self.outsiders).ints[k]
                if partner < 0 or self.fits_subset(k, added):
                    continue
                if added and subset.least == subset.most:
                    continue
                share = dense.reals[self.slots.of(partner, 1 - added)]
                for i in range(subset.start, subset.stop):
                    if self.slots.variables.get(self.base.bits, i) != <word>added:
                        dense.reals[self.slots.of(i, added)] -= share
        slots.size = slopes.size = 0
        for i in range(dense.size):
            if dense.reals[i]:
                slots.push(i)
                slopes.push_real(dense.reals[i])
        return 0


cdef double straightened(double margin, bint rooted) noexcept:
    """The root turns minus a square into minus an absolute value."""
    return -sqrt(-margin) if rooted and margin < 0 else margin


cdef Trial probe_of(Trial trial):
    cdef Trial probe = trial.blank()
    probe.probing = True
    return probe
