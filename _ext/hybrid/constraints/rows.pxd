cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector

cdef enum:
    BUILT_IN = -1  # the source of a subset's row
    DROPPED = -2

ctypedef struct Row:
    double least, most, load
    double tolerance
    double unit  # its mean coefficient, so that excesses of different rows can be added
    double weight  # rises while a mend finds the row hard to meet
    int first, stop  # its entries
    int source  # the constraint that it was learned from
    int place  # in `broken`, or -1

ctypedef struct Cell:
    double coefficient
    int row, slot, next  # `next` is the slot's previous entry, or -1
    int variable


@cython.final
cdef class Slots:
    cdef Variables variables
    cdef Py_ssize_t count
    cdef Vector firsts, owners  # by variable, and by slot

    cdef inline bint is_wide(self, Py_ssize_t variable) noexcept:
        return self.firsts.ints[variable + 1] == self.firsts.ints[variable] + 1

    cdef inline Py_ssize_t of(self, Py_ssize_t variable, word value) noexcept:
        return self.firsts.ints[variable] + (0 if self.is_wide(variable) else value)

    cdef inline word value(self, Py_ssize_t slot) noexcept:
        return slot - self.firsts.ints[self.owners.ints[slot]]

    cdef inline double amount(self, const word* string, Py_ssize_t slot) noexcept:
        cdef word value = self.variables.get(string, self.owners.ints[slot])
        return <double>value if self.is_wide(self.owners.ints[slot]) else value == self.value(slot)


@cython.final
cdef class Rows:
    cdef Variables variables
    cdef Slots slots
    cdef Py_ssize_t count, version
    cdef Vector table, cells, heads
    cdef Vector point, broken  # the string that the loads are of, and the rows that it breaks

    cdef int put(self, Py_ssize_t slot, double coefficient) except -1
    cdef int close(self, double least, double most, int source) except -1
    cdef int drop(self, int source) except -1
    cdef int go_to(self, const word* string) except -1
    cdef int change(self, Py_ssize_t variable, word value) except -1
    cdef int add(self, Py_ssize_t slot, double amount) except -1
    cdef int review(self, Py_ssize_t index) except -1
    cdef double relief(self, Py_ssize_t variable, word value, Row* watched, double* own) noexcept

    cdef inline Row* row(self, Py_ssize_t index) noexcept:
        return <Row*>self.table.words + index

    cdef inline Cell* cell(self, Py_ssize_t index) noexcept:
        return <Cell*>self.cells.words + index


cdef inline double excess(Row* row) noexcept:
    cdef double over = max(row.least - row.load, row.load - row.most)
    return over if over > row.tolerance else 0
