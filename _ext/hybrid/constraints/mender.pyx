"""Brings a string within the rows by compensating changes.

Each step takes a broken row and makes the change that eases it and does the least harm to the
others. Where every change does harm, the row gains weight (Morris's breakout method).
"""

cimport cython
from libc.math cimport ceil, fabs
from libc.string cimport memcpy

from bism._ext.core.bits cimport lowest_one
from bism._ext.core.vector cimport int_vector
from bism._ext.hybrid.constraints.rows cimport excess

cdef enum:
    INTENDED = -1
    STEPS_PER_BROKEN = 4
    ENOUGH_WEIGHED = 48  # changes for one step, once one of them is a gain
    MOST_VALUES_WEIGHED = 64
    RESTING = 3  # steps for which a changed variable is left alone, so that no step undoes the last
    FAILURES_BORNE = 32  # in a row; then it tries ever more seldom, as the rows may be impossible
    WANDER_ODDS = 16  # one step in this many is blind to the other rows, which ends cycles

cdef enum Standing:
    NONE, UNDOES_INTENT, UNDOES_STEP, HARMS, GAINS


@cython.final
cdef class Mender:
    def __init__(self, Rows rows, Random random):
        self.rows, self.random, self.touched = rows, random, int_vector(rows.variables.count)
        self.changed, self.weighted = int_vector(), int_vector()

    cdef bint mend(self, word* string, const word* base, Py_ssize_t steps, Vector appeal) except -1:
        """Returns whether it succeeded, and otherwise leaves the string as it was.

        The variables that differ from `base`, if that is not NULL, are changed only as a last
        resort, and one of them never is. It may take `steps` steps, and a few per broken row.
        """
        cdef Rows rows = self.rows
        cdef Py_ssize_t i
        cdef double needed = 0
        rows.go_to(string)
        if not rows.broken.size:
            return True
        self.failures = self.failures + 1 if self.version == rows.version else 1
        self.version = rows.version
        if self.failures % (1 + self.failures // FAILURES_BORNE):
            return False
        for i in range(0 if rows.variables.binary else rows.variables.count):
            if rows.variables.get(string, i) >= rows.variables.size(i):  # a spare code
                rows.change(i, self.random.bits() % rows.variables.size(i))
        self.protect(string, base)
        for i in range(rows.broken.size):
            needed += 1 + excess(rows.row(rows.broken.ints[i])) / rows.row(rows.broken.ints[i]).unit
        steps += STEPS_PER_BROKEN * <Py_ssize_t>min(needed, rows.variables.count)
        self.step, self.appeal = RESTING, appeal
        while rows.broken.size and self.step < RESTING + steps:
            self.step += 1
            if not self.ease(rows.broken.ints[self.random.below(rows.broken.size)]):
                break
        for i in range(self.changed.size):
            self.touched.ints[self.changed.ints[i]] = 0
        for i in range(self.weighted.size):
            rows.row(self.weighted.ints[i]).weight = 1
        self.changed.size = self.weighted.size = 0
        if not rows.broken.size:
            self.failures = 0
            memcpy(string, rows.point.words, 8 * rows.point.size)
        return not rows.broken.size

    cdef int protect(self, const word* string, const word* base) except -1:
        cdef Py_ssize_t w, variable
        cdef word rest
        for w in range(self.rows.point.size if base != NULL else 0):
            rest = string[w] ^ base[w]
            while rest:
                variable = self.rows.variables.owner(64 * w + lowest_one(rest))
                rest &= rest - 1
                self.touched.ints[variable] = INTENDED
                self.changed.push(variable)
        self.anchor = -1
        if self.changed.size:
            self.anchor = self.changed.ints[self.random.below(self.changed.size)]
        return 0

    cdef bint ease(self, Py_ssize_t index) except -1:
        """Returns false if no change can."""
        cdef Row* row = self.rows.row(index)
        cdef Py_ssize_t _cell, size = row.stop - row.first, limit = self.work + ENOUGH_WEIGHED
        cdef Py_ssize_t place = self.random.below(size), stride = 1
        cdef Option best = Option(-1, 0, NONE, 0, 0, 0)
        self.wandering = not self.random.below(WANDER_ODDS)
        if size > ENOUGH_WEIGHED:  # a prime, so that a sample is spread and a scan is whole
            stride = 1 if size % 1000003 == 0 else 1000003 % size
        for _cell in range(size):
            if self.work >= limit and best.standing == GAINS:
                break
            self.weigh_cell(row, self.rows.cell(row.first + place), &best)
            place += stride - (size if place + stride >= size else 0)
        self.work += 1 + size // 8
        if best.relief <= 0:
            if row.weight == 1:
                self.weighted.push(index)
            row.weight += 1
        if best.standing != NONE:
            self.rows.change(best.variable, best.value)
            self.touched.ints[best.variable] = self.step
            self.changed.push(best.variable)
        return best.standing != NONE

    cdef void weigh_cell(self, Row* row, Cell* cell, Option* best) noexcept:
        """Weighs the changes of one entry's variable that may ease the row."""
        cdef Py_ssize_t variable = cell.variable
        cdef word i, first, size = self.rows.variables.size(variable)
        cdef word value = self.rows.variables.get(self.rows.point.words, variable)
        cdef bint wanted = (cell.coefficient > 0) == (row.load < row.least)
        cdef double steps
        if variable == self.anchor:
            return
        if self.rows.slots.is_wide(variable):
            steps = ceil((excess(row) - row.tolerance) / fabs(cell.coefficient))
            i = size - 1 - value if wanted else value
            i = <word>steps if steps < i else i
            self.weigh(row, variable, value + i if wanted else value - i, best)
        elif value != self.rows.slots.value(cell.slot):
            if wanted or size > 2:
                self.weigh(row, variable, self.rows.slots.value(cell.slot), best)
        elif size == 2:
            if not wanted:
                self.weigh(row, variable, 1 - value, best)
        elif not wanted:
            first = self.random.below(size) if size > MOST_VALUES_WEIGHED else 0
            for i in range(min(size, <word>MOST_VALUES_WEIGHED)):
                if (first + i) % size != value:
                    self.weigh(row, variable, (first + i) % size, best)

    cdef void weigh(self, Row* row, Py_ssize_t variable, word value, Option* best) noexcept:
        cdef Rows rows = self.rows
        cdef double own, score, gain, relief = rows.relief(variable, value, row, &own)
        cdef int standing = GAINS if own > 0 and (relief > 0 or self.wandering) else HARMS
        cdef word old
        # To hit a narrow range, one change may have to overshoot it, and the next come back.
        if not own or (own < 0 and row.most - row.least > row.unit):
            return
        self.work += 1
        if self.touched.ints[variable] == INTENDED:
            standing = UNDOES_INTENT
        elif self.touched.ints[variable] >= self.step - RESTING:
            standing = UNDOES_STEP
        score = 0 if self.wandering else relief
        if self.appeal is not None and standing == GAINS and not rows.slots.is_wide(variable):
            old = rows.variables.get(rows.point.words, variable)
            gain = self.appeal.reals[rows.slots.of(variable, value)]
            gain -= self.appeal.reals[rows.slots.of(variable, old)]
            if gain:  # the least loss for each unit of excess removed
                score = gain / (own if self.wandering else relief)
        if standing < best.standing or (standing == best.standing and score < best.score):
            return
        best.ties = best.ties + 1 if standing == best.standing and score == best.score else 1
        if best.ties == 1 or not self.random.below(best.ties):
            best[0] = Option(variable, value, standing, score, relief, best.ties)
