"""Learns outputs that are linear in the variables, from whatever strings are evaluated.

Under rules no variable can change alone, so no single slope can be measured. Each string gives an
equation instead, and Gauss-Jordan elimination finds slopes that are right for every feasible move.
"""

cimport cython
from libc.math cimport fabs, isfinite

from bism._ext.core.vector cimport int_vector, real_vector

cdef double NEGLIGIBLE = 1e-7  # of a slot's amount, which is 0 or 1 to begin with
cdef double TOLERANCE = 1e-3  # of an output's spread, which lets values be rounded


@cython.final
cdef class Plane:
    def __init__(self, Slots slots, Trial origin):
        self.slots, self.origin, self.equations = slots, origin, []
        self.n_outputs, self.leaders = origin.n_outputs - origin.n_cheap, int_vector()
        self.spreads = real_vector(self.n_outputs)
        while self.leaders.size < slots.count:
            self.leaders.push(-1)

    cdef int learn(self, Trial trial) except -1:
        cdef Slots slots = self.slots
        cdef Py_ssize_t i, k, leader = 0, count = slots.count
        cdef Vector equation = real_vector(count + self.n_outputs)
        cdef word old, new
        cdef double change
        if trial.n_outputs != self.origin.n_outputs:
            return 0
        for k in range(self.n_outputs):
            change = trial.objectives()[k] - self.origin.objectives()[k]
            if not isfinite(change):
                return 0
            equation.reals[count + k] = change
            self.spreads.reals[k] = max(self.spreads.reals[k], fabs(change))
        for i in range(slots.variables.count):
            old, new = slots.variables.get(self.origin.bits, i), slots.variables.get(trial.bits, i)
            if old != new:  # the origin's own values have a slope of 0
                change = (<double>new - <double>old) / slots.variables.size(i)
                self.enter(equation, slots.of(i, new), change if slots.is_wide(i) else 1)
        for i in range(count):
            if fabs(equation.reals[i]) > fabs(equation.reals[leader]):
                leader = i
        if fabs(equation.reals[leader]) > NEGLIGIBLE:
            return self.add(equation, leader)
        for k in range(self.n_outputs):
            self.refuted |= fabs(equation.reals[count + k]) > TOLERANCE * self.spreads.reals[k]
        self.agreed += 1
        if self.refuted:
            self.equations = None
        return 0

    cdef int enter(self, Vector equation, Py_ssize_t slot, double amount) except -1:
        equation.reals[slot] += amount
        if self.leaders.ints[slot] >= 0:
            subtract(equation, <Vector>self.equations[self.leaders.ints[slot]], amount)
        return 0

    cdef int add(self, Vector equation, Py_ssize_t leader) except -1:
        cdef double factor = equation.reals[leader]
        cdef Py_ssize_t i
        cdef Vector other
        for i in range(equation.size):
            equation.reals[i] /= factor
        for other in self.equations:
            if other.reals[leader]:
                subtract(other, equation, other.reals[leader])
        self.leaders.ints[leader] = len(self.equations)
        self.equations.append(equation)
        return 0

    cdef double slope(self, Py_ssize_t slot, Py_ssize_t output) noexcept:
        """One solution of the equations: that in which only their leaders have slopes."""
        if self.leaders.ints[slot] < 0:
            return 0
        return (<Vector>self.equations[self.leaders.ints[slot]]).reals[self.slots.count + output]

    cdef double effect(self, Py_ssize_t variable, word old, word new, Py_ssize_t output) noexcept:
        cdef double slope = self.slope(self.slots.of(variable, new), output)
        if self.slots.is_wide(variable):
            return slope * (<double>new - <double>old) / self.slots.variables.size(variable)
        return slope - self.slope(self.slots.of(variable, old), output)


cdef void subtract(Vector target, Vector source, double factor) noexcept:
    cdef double* to = target.reals
    cdef const double* taken = source.reals
    cdef Py_ssize_t i
    for i in range(target.size):
        to[i] -= factor * taken[i]
