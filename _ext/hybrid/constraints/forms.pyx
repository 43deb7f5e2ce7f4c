"""Writes cheap constraints as rows, by trying the usual forms against a sample of probes."""

cimport cython
from libc.math cimport INFINITY, fabs, isfinite

from bism._ext.core.bits cimport word
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport counting, int_vector, real_vector
from bism._ext.hybrid.constraints.rows cimport Row, Slots, excess
from bism._ext.hybrid.constraints.sweep cimport straightened

cdef enum:
    MOST_IN_TABLE = 4  # variables
    MOST_ROWS = 200000

cdef double NOISE = 1e-6  # of the sum of a constraint's slopes, which allows for float32


@cython.final
cdef class Forms:
    def __init__(self, Rows rows, Py_ssize_t n_constraints):
        self.rows, self.samples = rows, []
        self.forms, self.noises = int_vector(n_constraints), real_vector(n_constraints)
        self.supports = [int_vector() for _ in range(n_constraints)]
        self.has_rows, self.blamed = int_vector(n_constraints), int_vector(n_constraints)
        self.ever_broken, self.marks = int_vector(n_constraints), int_vector(rows.variables.count)
        self.slots, self.slopes = int_vector(), real_vector()

    cdef bint fit(self, Py_ssize_t constraint, Sweep sweep) except -1:
        """Returns whether the sweep told anything new of the constraint."""
        cdef bint widened = self.widen(constraint, sweep.moved[constraint])
        return self.ever_broken.ints[constraint] and (
            self.fit_linear(constraint, sweep, False)
            or self.fit_linear(constraint, sweep, True)
            or self.fit_table(constraint)
            or self.fit_count(constraint, self.supports[constraint])
            or self.fit_count(constraint, counting(self.rows.variables.count))
            or self.fit_distinct(constraint, self.supports[constraint])
            or self.fit_distinct(constraint, counting(self.rows.variables.count))
            or widened
        )

    cdef bint widen(self, Py_ssize_t constraint, Vector slots) except -1:
        cdef Vector support = self.supports[constraint]
        cdef Py_ssize_t i, variable, before = support.size
        for i in range(before):
            self.marks.ints[support.ints[i]] = True
        for i in range(slots.size):
            variable = self.rows.slots.owners.ints[slots.ints[i]]
            if not self.marks.ints[variable]:
                self.marks.ints[variable] = True
                support.push(variable)
        for i in range(support.size):
            self.marks.ints[support.ints[i]] = False
        return support.size > before

    cdef int adopt(self, Py_ssize_t constraint, Form form) except -1:
        """Drops the constraint's rows, to make way for those of this form."""
        if self.has_rows.ints[constraint]:
            self.rows.drop(constraint)
        self.forms.ints[constraint], self.has_rows.ints[constraint] = form, form != UNKNOWN
        self.noises.reals[constraint] = 0
        return 0

    cdef bint fit_linear(self, Py_ssize_t constraint, Sweep sweep, bint rooted) except -1:
        """A sum s that must lie from 0 to some span, and outside gives the distance to that range.

        This covers a limit, -abs(), minus a square, a range, and each of them cut off at 0.
        """
        cdef Slots slots = self.rows.slots
        cdef Py_ssize_t i, slot
        cdef Trial sample
        cdef double margin, total, size = 0, span = INFINITY, highest = 0
        cdef double offset = straightened(sweep.base.margins.reals[constraint], rooted)
        sweep.slopes(constraint, rooted, self.slots, self.slopes)
        for i in range(self.slots.size):
            slot = self.slots.ints[i]
            offset -= self.slopes.reals[i] * slots.amount(sweep.base.bits, slot)
            size += fabs(self.slopes.reals[i]) * (
                slots.variables.size(slots.owners.ints[slot])
                if slots.is_wide(slots.owners.ints[slot]) else 1
            )
        if not (size and isfinite(size)):
            return False
        cdef double noise = NOISE * size
        for sample in self.samples:
            margin, total = straightened(sample.margins.reals[constraint], rooted), offset
            for i in range(self.slots.size):
                total += self.slopes.reals[i] * slots.amount(sample.bits, self.slots.ints[i])
            if margin >= 0:
                highest = max(highest, total)
                if total < -noise:
                    return False
            elif fabs(total - margin) > noise:
                span = total + margin if span == INFINITY else span
                if total < 0 or fabs(total + margin - span) > noise:
                    return False
        if highest > span + noise:
            return False
        self.adopt(constraint, LINEAR)
        self.noises.reals[constraint] = noise * noise if rooted else noise
        for i in range(self.slots.size):
            self.rows.put(self.slots.ints[i], self.slopes.reals[i])
        self.rows.close(-offset, max(0, span) - offset, constraint)
        return True

    cdef bint fit_count(self, Py_ssize_t constraint, Vector support) except -1:
        """A margin that depends only on how many are chosen, such as a pass or fail on a size.

        It allows every count that lies nearer to the passes than any failure does.
        """
        cdef Variables variables = self.rows.variables
        cdef Vector seen = int_vector(support.size + 1), margins = real_vector(support.size + 1)
        cdef Py_ssize_t i, count, least = -1, most
        cdef Trial sample
        for i in range(support.size):
            if variables.size(support.ints[i]) != 2:
                return False
        for sample in self.samples:
            count = 0
            for i in range(support.size):
                count += variables.get(sample.bits, support.ints[i])
            if seen.ints[count] and margins.reals[count] != sample.margins.reals[constraint]:
                return False
            seen.ints[count], margins.reals[count] = True, sample.margins.reals[constraint]
            least = count if margins.reals[count] >= 0 else least
        if least < 0:
            return False
        most = least
        while least and margins.reals[least - 1] >= 0:
            least -= 1
        while most < support.size and margins.reals[most + 1] >= 0:
            most += 1
        for count in range(support.size + 1):
            if seen.ints[count] and margins.reals[count] >= 0 and not least <= count <= most:
                return False
        self.adopt(constraint, COUNT)
        self.supports[constraint] = support
        for i in range(support.size):
            self.rows.put(self.rows.slots.of(support.ints[i], 1), 1)
        self.rows.close(least or -INFINITY, most if most < support.size else INFINITY, constraint)
        return True

    cdef bint fit_distinct(self, Py_ssize_t constraint, Vector support) except -1:
        """No two of the variables may have the same value."""
        cdef Variables variables = self.rows.variables
        cdef Py_ssize_t i
        cdef word value, largest = 0
        cdef bint repeats, ever_passed = False
        cdef Trial sample
        for i in range(support.size):
            if self.rows.slots.is_wide(support.ints[i]):
                return False
            largest = max(largest, variables.size(support.ints[i]))
        cdef Vector used = int_vector(largest)
        for sample in self.samples:
            used.zero()
            repeats = False
            for i in range(support.size):
                value = variables.get(sample.bits, support.ints[i])
                repeats |= used.ints[value]
                used.ints[value] = True
            if repeats != (sample.margins.reals[constraint] < 0):
                return False
            ever_passed |= not repeats
        if not ever_passed:
            return False
        self.adopt(constraint, DISTINCT)
        for value in range(largest):
            for i in range(support.size):
                if value < variables.size(support.ints[i]):
                    self.rows.put(self.rows.slots.of(support.ints[i], value), 1)
            self.rows.close(-INFINITY, 1, constraint)
        return True

    cdef bint fit_table(self, Py_ssize_t constraint) except -1:
        """Any rule on a few variables. `audit` forbids each combination that is seen to fail."""
        cdef Variables variables = self.rows.variables
        cdef Vector support = self.supports[constraint]
        cdef Py_ssize_t i
        cdef word cell
        cdef Trial sample
        cdef dict passes = {}
        if not 0 < support.size <= MOST_IN_TABLE:
            return False
        for sample in self.samples:
            cell = 0
            for i in range(support.size):
                if self.rows.slots.is_wide(support.ints[i]):
                    return False
                cell *= variables.size(support.ints[i])
                cell += variables.get(sample.bits, support.ints[i])
            passed = sample.margins.reals[constraint] >= 0
            if passes.setdefault(cell, passed) != passed:
                return False
        # One row says more than its combinations do apart.
        if not self.fit_count(constraint, support):
            self.adopt(constraint, TABLE)
        return True

    cdef int forbid(self, Py_ssize_t constraint, Trial sample) except -1:
        cdef Vector support = self.supports[constraint]
        cdef Py_ssize_t i, variable
        for i in range(support.size):
            variable = support.ints[i]
            self.rows.put(
                self.rows.slots.of(variable, self.rows.variables.get(sample.bits, variable)), 1
            )
        return self.rows.close(-INFINITY, support.size - 1, constraint)

    cdef int audit(self, Trial sample) except -1:
        """Holds the rows against a sample's margins, and amends or drops those that are wrong."""
        cdef Rows rows = self.rows
        cdef Py_ssize_t i, k
        cdef Row* row
        cdef int form
        cdef bint amended = False, reopened = False, unexplained = False
        cdef double margin
        rows.go_to(sample.bits)
        self.blamed.zero()
        for i in range(rows.broken.size):
            row = rows.row(rows.broken.ints[i])
            if row.source >= 0 and excess(row) > NOISE * row.unit:
                self.blamed.ints[row.source] = True
        for k in range(self.forms.size):
            margin, form = sample.margins.reals[k], self.forms.ints[k]
            if self.blamed.ints[k] == (margin < 0) or -self.noises.reals[k] < margin < 0:
                continue
            if form == COUNT and self.fit_count(k, self.supports[k]):
                amended = True
            elif margin >= 0:
                self.adopt(k, UNKNOWN)
                reopened = True
            elif form == TABLE and rows.count < MOST_ROWS:
                self.forbid(k, sample)
                amended = True
            elif form in (LINEAR, COUNT, DISTINCT) or not self.ever_broken.ints[k]:
                # Rows that only allow too much still serve, until better ones are found.
                self.forms.ints[k], self.ever_broken.ints[k], reopened = UNKNOWN, True, True
            else:
                unexplained = True
        return REOPENED if reopened else AMENDED if amended else UNEXPLAINED * unexplained
