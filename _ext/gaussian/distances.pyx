"""Weighted distances from any string to a list of points.

Each variable adds a rough term, which is 1 for different values, and an ordered one also adds a
smooth term. A search's points differ from its best in few variables, so every distance starts from
that of one string, the focus, and only the variables that differ from it cost time.
"""

cimport cython
from libc.math cimport fabs
from libc.string cimport memcpy, memset

from bism._ext.core.arithmetic cimport dot
from bism._ext.core.bits cimport lowest_one
from bism._ext.core.vector cimport int_vector, real_vector, word_vector

# An ordered range is this long. Up to 17 values are then a whole unit apart, so that each has a
# rough effect of its own, and the values of a finer grid share theirs with their neighbours.
cdef double RANGE = 16
cdef double SQUARED_LENGTH = 64  # the smooth term is half of its limit at half of the range


cdef inline double rough_term(double gap) noexcept nogil:
    """min(1, |gap|), in a form that vectorizes."""
    return 0.5 * (1 + fabs(gap) - fabs(fabs(gap) - 1))


cdef inline double smooth_term(double gap, double squared_length) noexcept nogil:
    return 2 * gap * gap / (gap * gap + squared_length)


cdef inline double position(Variables variables, Py_ssize_t i, word value) noexcept:
    return value * RANGE / (variables.size(i) - 1) if variables.ordered(i) else value


@cython.final
cdef class Distances:
    def __init__(self, Variables variables):
        self.variables, self.focus = variables, word_vector(variables.n_words)
        self.weights, self.changed = real_vector(2 * variables.count), int_vector(variables.count)
        self.strings, self.positions = word_vector(), real_vector()
        self.to_focus, self.scratch = real_vector(), real_vector()

    cdef int clear(self, Py_ssize_t capacity) except -1:
        self.size, self.capacity = 0, capacity
        self.strings.resize(capacity * self.variables.n_words)
        self.positions.resize(capacity * self.variables.count)
        self.to_focus.resize(capacity)
        return self.scratch.resize(capacity)

    cdef void append(self, const word* string) noexcept:
        cdef Py_ssize_t i
        memcpy(self.string(self.size), string, self.variables.n_words * sizeof(word))
        for i in range(self.variables.count):
            self.positions.reals[i * self.capacity + self.size] = position(
                self.variables, i, self.variables.get(string, i)
            )
        self.to_focus.reals[self.size] = self.from_focus(string)
        self.size += 1

    cdef void reweigh(self) noexcept:
        """Follows a change of `weights`."""
        cdef Py_ssize_t i
        cdef double* weights = self.weights.reals
        self.greatest = 0
        self.to_focus.zero()
        for i in range(self.variables.count):
            self.greatest += weights[2 * i] + 2 * weights[2 * i + 1]
            self.add_terms(i, weights[2 * i], weights[2 * i + 1], self.to_focus.reals)

    cdef void move_focus(self, const word* string) noexcept:
        self.measure(string, self.size, self.scratch.reals)
        self.to_focus, self.scratch = self.scratch, self.to_focus
        memcpy(self.focus.words, string, self.variables.n_words * sizeof(word))

    cdef Py_ssize_t differences(self, const word* string) noexcept:
        """Lists in `changed` the variables in which the string and the focus differ."""
        cdef Py_ssize_t k, i, last = -1, count = 0
        cdef word rest
        for k in range(self.variables.n_words):
            rest = string[k] ^ self.focus.words[k]
            while rest:
                i = self.variables.owner(64 * k + lowest_one(rest))
                rest &= rest - 1
                if i != last:
                    self.changed.ints[count] = last = i
                    count += 1
        return count

    cdef double from_focus(self, const word* string) noexcept:
        cdef Variables variables = self.variables
        cdef Py_ssize_t k, i
        cdef double gap, distance = 0
        for k in range(self.differences(string)):
            i = self.changed.ints[k]
            gap = position(variables, i, variables.get(string, i))
            gap -= position(variables, i, variables.get(self.focus.words, i))
            distance += self.weights.reals[2 * i] * rough_term(gap)
            distance += self.weights.reals[2 * i + 1] * smooth_term(gap, SQUARED_LENGTH)
        return distance

    cdef void measure(self, const word* string, Py_ssize_t count, double* distances) noexcept:
        """From the string to each of the first `count` points."""
        cdef Py_ssize_t k, i
        cdef double* weights = self.weights.reals
        memcpy(distances, self.to_focus.reals, count * sizeof(double))
        for k in range(self.differences(string)):
            i = self.changed.ints[k]
            self.shift(
                i, self.variables.get(string, i), weights[2 * i], weights[2 * i + 1], count,
                distances,
            )

    cdef void shift(self, Py_ssize_t i, word value, double rough, double smooth, Py_ssize_t count,
                    double* distances) noexcept:
        """Adds what the distances gain when variable i goes from the focus's value to this one."""
        cdef const double* places = self.positions.reals + i * self.capacity
        cdef double new = position(self.variables, i, value), length = SQUARED_LENGTH
        cdef double old = position(self.variables, i, self.variables.get(self.focus.words, i))
        cdef Py_ssize_t j
        if self.variables.size(i) == 2:  # the same sum, at a third of the cost
            rough *= new - old
            for j in range(count):
                distances[j] += rough - 2 * rough * places[j]
            return
        for j in range(count if rough else 0):
            distances[j] += rough * (rough_term(places[j] - new) - rough_term(places[j] - old))
        for j in range(count if smooth else 0):
            distances[j] += smooth * (
                smooth_term(places[j] - new, length) - smooth_term(places[j] - old, length)
            )

    cdef void add_terms(self, Py_ssize_t i, double rough, double smooth, double* sums) noexcept:
        """Adds variable i's part of each point's distance to the focus."""
        cdef const double* places = self.positions.reals + i * self.capacity
        cdef double here = position(self.variables, i, self.variables.get(self.focus.words, i))
        cdef double length = SQUARED_LENGTH
        cdef Py_ssize_t j
        for j in range(self.size if rough else 0):
            sums[j] += rough * rough_term(places[j] - here)
        for j in range(self.size if smooth else 0):
            sums[j] += smooth * smooth_term(places[j] - here, length)

    cdef void pull_back(self, Py_ssize_t point, const double* slopes, double* gradient) noexcept:
        """Turns slopes along a point's distances to earlier ones into slopes along the weights.

        This is the part where the point differs from the focus. `pull_back_focus` takes the
        slopes' sums over all points, and adds the rest.
        """
        cdef Py_ssize_t k, i, term
        cdef word* string = self.string(point)
        cdef double* terms = self.scratch.reals
        for k in range(self.differences(string)):
            i = self.changed.ints[k]
            for term in range(1 + self.variables.ordered(i)):
                memset(terms, 0, point * sizeof(double))
                self.shift(i, self.variables.get(string, i), 1 - term, term, point, terms)
                gradient[2 * i + term] += dot(terms, slopes, point)

    cdef void pull_back_focus(self, const double* slopes, double* gradient) noexcept:
        cdef Py_ssize_t i, term
        for i in range(self.variables.count):
            for term in range(1 + self.variables.ordered(i)):
                self.scratch.zero()
                self.add_terms(i, 1 - term, term, self.scratch.reals)
                gradient[2 * i + term] += dot(self.scratch.reals, slopes, self.size)
