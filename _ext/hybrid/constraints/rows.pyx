"""Rules of one shape: a weighted sum of slots must lie in a range.

A slot is one value of one variable, and counts 1 while the variable has it. A variable with very
many values is wide: it has a single slot, which counts its value's index.
"""

cimport cython
from libc.math cimport INFINITY, fabs

from bism._ext.core.bits cimport lowest_one
from bism._ext.core.vector cimport int_vector, word_vector

cdef enum:
    # Each slot costs a probe. Along an order, one slope can stand for them all.
    MOST_ORDERED_SLOTS = 64
    MOST_UNORDERED_SLOTS = 1024

cdef double TOLERANCE = 1e-11  # of the sum of a row's coefficients: the drift of a running sum


@cython.final
cdef class Slots:
    def __init__(self, Variables variables):
        cdef Py_ssize_t i, _slot
        cdef word most
        self.variables, self.firsts, self.owners = variables, int_vector(1), int_vector()
        for i in range(variables.count):
            most = MOST_ORDERED_SLOTS if variables.ordered(i) else MOST_UNORDERED_SLOTS
            for _slot in range(<Py_ssize_t>variables.size(i) if variables.size(i) <= most else 1):
                self.owners.push(i)
            self.firsts.push(self.owners.size)
        self.count = self.owners.size


@cython.final
cdef class Rows:
    """It keeps each row's sum at one string, so that looking at a string nearby costs little."""

    def __init__(self, Variables variables):
        cdef Py_ssize_t _slot
        self.variables, self.slots = variables, Slots(variables)
        self.table, self.cells, self.heads = word_vector(), word_vector(), int_vector()
        self.point, self.broken = word_vector(variables.n_words), int_vector()
        for _slot in range(self.slots.count):
            self.heads.push(-1)

    cdef int put(self, Py_ssize_t slot, double coefficient) except -1:
        """Adds an entry to the row that the next `close` ends."""
        cdef Py_ssize_t index = self.cells.size * 8 // sizeof(Cell)
        self.cells.resize(self.cells.size + sizeof(Cell) // 8)
        self.cell(index)[0] = Cell(
            coefficient, self.count, slot, self.heads.ints[slot], self.slots.owners.ints[slot]
        )
        self.heads.ints[slot] = index
        return 0

    cdef int close(self, double least, double most, int source) except -1:
        cdef Py_ssize_t index
        cdef double total = 0, reach
        cdef Cell* cell
        self.table.resize(self.table.size + sizeof(Row) // 8)
        cdef Row* row = self.row(self.count)
        row.least, row.most, row.source, row.place, row.weight = least, most, source, -1, 1
        row.first = self.row(self.count - 1).stop if self.count else 0
        row.stop = self.cells.size * 8 // sizeof(Cell)
        for index in range(row.first, row.stop):
            cell = self.cell(index)
            row.load += cell.coefficient * self.slots.amount(self.point.words, cell.slot)
            reach = self.variables.size(cell.variable) if self.slots.is_wide(cell.variable) else 1
            total += fabs(cell.coefficient) * reach
        row.tolerance, row.unit = TOLERANCE * total, total / (row.stop - row.first) if total else 1
        self.count += 1
        self.version += 1
        return self.review(self.count - 1)

    cdef int drop(self, int source) except -1:
        cdef Py_ssize_t index
        cdef Row* row
        for index in range(self.count):
            row = self.row(index)
            if row.source == source:
                row.least, row.most, row.source = -INFINITY, INFINITY, DROPPED
                self.version += 1
                self.review(index)
        return 0

    cdef int go_to(self, const word* string) except -1:
        cdef Py_ssize_t w, bit, variable
        for w in range(self.point.size):
            while string[w] != self.point.words[w]:
                bit = 64 * w + lowest_one(string[w] ^ self.point.words[w])
                variable = self.variables.owner(bit)
                self.change(variable, self.variables.get(string, variable))
        return 0

    cdef int change(self, Py_ssize_t variable, word value) except -1:
        """A spare code of a variable that is not wide fills no slot."""
        cdef word old = self.variables.get(self.point.words, variable)
        self.variables.put(self.point.words, variable, value)
        if self.slots.is_wide(variable):
            return self.add(self.slots.of(variable, 0), <double>value - <double>old)
        if old < self.variables.size(variable):
            self.add(self.slots.of(variable, old), -1)
        if value < self.variables.size(variable):
            self.add(self.slots.of(variable, value), 1)
        return 0

    cdef int add(self, Py_ssize_t slot, double amount) except -1:
        cdef Py_ssize_t index = self.heads.ints[slot]
        cdef Cell* cell
        while index >= 0:
            cell = self.cell(index)
            self.row(cell.row).load += amount * cell.coefficient
            self.review(cell.row)
            index = cell.next
        return 0

    cdef int review(self, Py_ssize_t index) except -1:
        cdef Row* row = self.row(index)
        if excess(row):
            if row.place < 0:
                row.place = self.broken.size
                self.broken.push(index)
        elif row.place >= 0:
            self.row(self.broken.ints[self.broken.size - 1]).place = row.place
            self.broken.pop_at(row.place)
            row.place = -1
        return 0

    cdef double relief(self, Py_ssize_t variable, word value, Row* watched, double* own) noexcept:
        """How far a change would lower the rows' weighted excess, and in `own` that of one row."""
        cdef word old = self.variables.get(self.point.words, variable)
        cdef bint wide = self.slots.is_wide(variable)
        cdef Py_ssize_t index, new = self.heads.ints[self.slots.of(variable, value)]
        cdef Py_ssize_t gone = -1 if wide else self.heads.ints[self.slots.of(variable, old)]
        cdef double part, total = 0, amount = <double>value - <double>old if wide else 1
        cdef Row after
        own[0] = 0
        while new >= 0 or gone >= 0:  # both lists fall by row
            index = self.cell(max(new, gone)).row
            after = self.row(index)[0]
            part = excess(&after)
            if new >= 0 and self.cell(new).row == index:
                after.load += amount * self.cell(new).coefficient
                new = self.cell(new).next
            if gone >= 0 and self.cell(gone).row == index:
                after.load -= self.cell(gone).coefficient
                gone = self.cell(gone).next
            part -= excess(&after)
            if part:
                total += part * after.weight / after.unit
                if self.row(index) == watched:
                    own[0] = part / after.unit
        return total
