"""A choice among changes whose effects add up, under limits, and its linear relaxation.

The relaxation lets a change be made in part. It is solved by the dual simplex method, whose prices
say which changes are near break-even.
"""

cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from bism._ext.core.heap cimport Entry, pop, push
from bism._ext.core.vector cimport int_vector, real_vector, word_vector

cdef enum:
    PIVOTS_PER_LIMIT = 20  # a few are usual; the bound ends a cycle among ties

cdef double NEGLIGIBLE = 1e-9  # in a row scaled so that its largest entry is 1


@cython.final
cdef class Program:
    def __init__(self, Py_ssize_t n_limits, Py_ssize_t n_objectives):
        self.n_limits, self.n_objectives = n_limits, n_objectives
        self.width = n_limits + n_objectives
        self.origin, self.spans = real_vector(self.width), real_vector()
        while self.spans.size < n_limits:
            self.spans.push_real(INFINITY)
        self.variables, self.values, self.effects = int_vector(), word_vector(), real_vector()
        self.prices, self.scales = real_vector(n_limits), real_vector(n_limits)

    cdef double* add_change(self, int variable, word value) except NULL:
        """Returns its effects, all zero, to be filled in."""
        self.variables.push(variable)
        self.values.resize(self.variables.size)
        self.values.words[self.values.size - 1] = value
        self.effects.resize(self.effects.size + self.width)
        return self.effect(self.variables.size - 1)

    cdef bint relax(self, const double* weights) except -1:
        """Maximizes the weighted objectives. Returns false if no shares meet the limits."""
        cdef Py_ssize_t row, worst, column, leaving, _pivot, n = self.variables.size
        cdef double value, excess, largest
        self.lay_out(weights)
        for _pivot in range(PIVOTS_PER_LIMIT * self.n_limits):
            worst, largest = -1, NEGLIGIBLE
            for row in range(self.n_limits):
                value = self.shares.reals[self.basis.ints[row]]
                excess = min(value, 0) + max(value - self.ceiling(self.basis.ints[row]), 0)
                if fabs(excess) > fabs(largest):
                    worst, largest = row, excess
            if worst < 0:
                break
            column, leaving = self.entering(worst, largest), self.basis.ints[worst]
            if column < 0:
                return False
            value = self.ceiling(leaving) if largest > 0 else 0
            excess = self.shares.reals[leaving] - value
            self.shift(column, excess / self.table.reals[worst * self.costs.size + column])
            self.shares.reals[leaving] = value
            self.pivot(worst, column)
        for row in range(self.n_limits):
            self.prices.reals[row] = -self.costs.reals[n + row] * self.scales.reals[row]
        self.table = self.heap = None
        return True

    cdef int lay_out(self, const double* weights) except -1:
        """Starts with every gainful change made, and the slacks as the basis."""
        cdef Py_ssize_t i, k, n = self.variables.size, columns = n + self.n_limits
        cdef double largest
        self.table, self.basis = real_vector(self.n_limits * columns), int_vector()
        self.shares, self.costs = real_vector(columns), real_vector(columns)
        self.heap = word_vector(columns * sizeof(Entry) // 8)
        for k in range(self.n_limits):
            largest = 0
            for i in range(n):
                largest = max(largest, fabs(self.effect(i)[k]))
            self.scales.reals[k] = 1 / largest if largest else 1
            for i in range(n):
                self.table.reals[k * columns + i] = -self.effect(i)[k] * self.scales.reals[k]
            self.table.reals[k * columns + n + k] = 1
            self.shares.reals[n + k] = self.origin.reals[k] * self.scales.reals[k]
            self.basis.push(n + k)
        for i in range(n):
            for k in range(self.n_objectives):
                self.costs.reals[i] += weights[k] * self.effect(i)[self.n_limits + k]
            if self.costs.reals[i] > 0:
                self.shift(i, 1)
        self.work += self.width * columns
        return 0

    cdef Py_ssize_t entering(self, Py_ssize_t row, double excess) except -2:
        """Moves the cheapest columns to their other bound until one of them ends the excess."""
        cdef double* entries = self.table.reals + row * self.costs.size
        cdef Entry* heap = <Entry*>self.heap.words
        cdef Entry entry
        cdef Py_ssize_t column, size = 0
        cdef double step, ratio, left = fabs(excess)
        cdef int64_t order
        for column in range(self.costs.size):
            step = -1 if self.shares.reals[column] else 1
            if step * entries[column] * (1 if excess > 0 else -1) > NEGLIGIBLE:
                if column != self.basis.ints[row] and self.ceiling(column):
                    ratio = fabs(self.costs.reals[column] / entries[column])
                    memcpy(&order, &ratio, 8)  # positive floats are ordered as their bits are
                    entry.key, entry.tie, entry.item = -order, column, column
                    push(heap, size, entry)
                    size += 1
        self.work += self.costs.size
        while size:
            column = pop(heap, size).item
            size -= 1
            left -= fabs(entries[column]) * self.ceiling(column)
            if left <= NEGLIGIBLE:
                return column
            self.shift(column, self.ceiling(column) * (-1 if self.shares.reals[column] else 1))
        return -1

    cdef void shift(self, Py_ssize_t column, double step) noexcept:
        cdef Py_ssize_t row
        self.shares.reals[column] += step
        for row in range(self.n_limits):
            self.shares.reals[self.basis.ints[row]] -= (
                step * self.table.reals[row * self.costs.size + column]
            )

    cdef void pivot(self, Py_ssize_t row, Py_ssize_t column) noexcept:
        cdef Py_ssize_t other, i, columns = self.costs.size
        cdef double* source = self.table.reals + row * columns
        cdef double* target
        cdef double factor = source[column]
        for i in range(columns):
            source[i] /= factor
        for other in range(self.n_limits):  # the costs take the place of the row itself
            target = self.costs.reals if other == row else self.table.reals + other * columns
            factor = target[column]
            if factor:
                for i in range(columns):
                    target[i] -= factor * source[i]
                self.work += 1 + columns // 4
        self.basis.ints[row] = column
