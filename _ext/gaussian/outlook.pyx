"""What a Gaussian process expects of every single change to one string.

Changing an unordered variable moves a point's distance by its weight, up, down or not at all. So
sums over the points that hold each value give all those means in one pass over the points.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from bism._ext.core.arithmetic cimport exp
from bism._ext.core.bits cimport get_bit
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport int_vector, real_vector, word_vector
from bism._ext.gaussian.distances cimport Distances

cdef double STEEPEST = 30  # past this exponent, rounding in the sums would outweigh them


@cython.final
cdef class Outlook:
    def __init__(self, GaussianProcess model):
        cdef Variables variables = model.variables
        cdef Py_ssize_t i, n_slots = 0
        self.model, self.slots, self.terms = model, int_vector(), real_vector()
        for i in range(variables.count):
            if variables.ordered(i) or variables.size(i) > MOST_TABLED:
                self.slots.push(-1)
            else:
                self.slots.push(n_slots)
                n_slots += variables.size(i)
        self.joint_sums, self.additive_sums = real_vector(n_slots), real_vector(n_slots)
        self.nearest, self.neighbour = real_vector(n_slots), word_vector(variables.n_words)

    cdef int look_from(self, const word* string) except -1:
        """Moves the model's focus there. The slot of the focus's own value sums all the others."""
        cdef GaussianProcess model = self.model
        cdef Distances distances = model.distances
        cdef Variables variables = model.variables
        cdef Py_ssize_t j, k, i, way, slot, n = model.factor.size
        cdef double term, weight, apart, ones = model.ones_in(string)
        cdef word value
        distances.move_focus(string)
        model.forecast(string, 1, False, &self.mean, NULL)
        self.terms.resize(3 * n)
        cdef double* terms = self.terms.reals
        for way in range(3):
            model.joint_part(distances.to_focus.reals, ones + way - 1, n, terms + way * n)
            self.joint_totals[way] = 0
            for j in range(n):
                terms[way * n + j] *= model.weights.reals[j]
                self.joint_totals[way] += terms[way * n + j]
        self.joint_sums.zero()
        self.additive_sums.zero()
        self.additive_total, self.least_distance = 0, INFINITY
        for slot in range(self.nearest.size):
            self.nearest.reals[slot] = INFINITY
        for j in range(n):
            weight, apart = model.weights.reals[j], distances.to_focus.reals[j]
            self.least_distance = min(self.least_distance, apart)
            self.additive_total += weight
            for k in range(distances.differences(distances.string(j))):
                i = distances.changed.ints[k]
                if self.slots.ints[i] >= 0:
                    value = variables.get(distances.string(j), i)
                    term, slot = terms[self.direction(i, value) * n + j], self.slots.ints[i] + value
                    self.joint_sums.reals[slot] += term
                    self.additive_sums.reals[slot] += weight
                    self.nearest.reals[slot] = min(self.nearest.reals[slot], apart)
                    slot = self.slots.ints[i] + variables.get(string, i)
                    self.joint_sums.reals[slot] += term
                    self.additive_sums.reals[slot] += weight
        return 0

    cdef inline Py_ssize_t direction(self, Py_ssize_t i, word value) noexcept:
        """The index into `joint_totals` after a change."""
        return 2 * value if get_bit(self.model.counted.words, self.model.variables.offset(i)) else 1

    cdef double gain(self, Py_ssize_t i, word value, double optimism) noexcept:
        """The mean gain when variable i takes another value, plus `optimism` rough deviations.

        The deviation is what the nearest point alone would leave, which costs almost nothing.
        """
        cdef GaussianProcess model = self.model
        cdef double weight = model.distances.weights.reals[2 * i], apart = INFINITY
        cdef double gain = self.expected_gain(i, value)
        cdef Py_ssize_t j
        if not optimism:
            return gain
        if self.slots.ints[i] < 0:
            for j in range(model.factor.size):
                apart = min(apart, model.apart.reals[j])
        else:
            apart = self.nearest.reals[self.slots.ints[i] + value] - weight
            apart = min(apart, self.least_distance + weight)
        return gain + optimism * sqrt(model.gain_variance(max(0, apart), 0))

    cdef double expected_gain(self, Py_ssize_t i, word value) noexcept:
        cdef GaussianProcess model = self.model
        cdef word* focus = model.distances.focus.words
        cdef double mean
        if self.slots.ints[i] < 0:
            memcpy(self.neighbour.words, focus, self.neighbour.size * sizeof(word))
            model.variables.put(self.neighbour.words, i, value)
            model.forecast(self.neighbour.words, 1, False, &mean, NULL)
            return mean - self.mean
        cdef Py_ssize_t new = self.slots.ints[i] + value
        cdef Py_ssize_t old = self.slots.ints[i] + model.variables.get(focus, i)
        cdef double weight = model.distances.weights.reals[2 * i]
        cdef double ratio = exp(min(STEEPEST, model.decay * weight))
        cdef double nearer = self.joint_sums.reals[new], others = self.joint_sums.reals[old]
        cdef double farther = self.joint_totals[self.direction(i, value)] - others
        return nearer * ratio + (others - nearer) + farther / ratio - self.joint_totals[1] + (
            model.additive * weight
            * (self.additive_sums.reals[new] + self.additive_sums.reals[old] - self.additive_total)
        )
