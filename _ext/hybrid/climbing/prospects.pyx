"""Which single change the walk tries next.

First each that has never been measured. Then those that lost least, longest ago: the effect of a
change drifts like a random walk as the rest of the point moves.
"""

cimport cython
from libc.math cimport fabs, isfinite

from bism._ext.core.vector cimport counting, int_vector, real_vector

cdef enum:
    NEVER = -1
    DRAWN = 12  # prospects, of which the most promising is tried

cdef double LEAST_LOSS = 0.3  # in typical changes; a neutral change is not sure to gain either
cdef double MOST_LOSS = 4  # also that of a failure, or of a broken constraint
cdef double TYPICAL_STEP = 1.1
cdef double FIRST_STRIDE = 1 / 24.0  # of the range: a little less than the levels lie apart
cdef double LONGER = 2, SHORTER = 0.6  # a stride after a gain, and after a loss


@cython.final
cdef class Prospects:
    def __init__(self, Changes changes, Random random):
        cdef Py_ssize_t i
        self.changes, self.variables, self.random = changes, changes.variables, random
        self.long_ranges, self.strides = int_vector(), real_vector()
        for i in range(0 if self.variables.binary else self.variables.count):
            if <word>self.variables.n_levels(i) < self.variables.size(i):
                self.long_ranges.push(i)
                self.strides.push_real(max(1, FIRST_STRIDE * self.variables.size(i)))
        self.order = counting(changes.count + 2 * self.long_ranges.size)
        self.places = self.order.copy()
        self.worths = real_vector(self.order.size + self.variables.count)
        self.ages = self.worths.copy()
        self.forget()

    cdef int forget(self) except -1:
        cdef Py_ssize_t i
        for i in range(self.ages.size):
            self.ages.reals[i] = NEVER
        self.unmeasured, self.n_open, self.typical = counting(self.order.size), self.order.size, 0
        self.worths.zero()
        return 0

    cdef void moved(self, double distance, bint gained) noexcept:
        self.age += distance
        if gained:
            self.n_open = self.order.size

    cdef Py_ssize_t take(self, const word* string) noexcept:
        """The next to try, or -1 if all have been since the last gain."""
        cdef Py_ssize_t prospect = -1
        while self.unmeasured.size and prospect < 0:
            prospect = self.unmeasured.pop_at(self.random.below(self.unmeasured.size))
            if self.ages.reals[self.there(prospect, string)] != NEVER:
                prospect = -1
        if prospect < 0 and self.n_open:
            prospect = self.most_promising(self.order, self.n_open, string)
        if prospect >= 0:
            self.close(prospect)
            self.ages.reals[self.there(prospect, string)] = self.age
        return prospect

    cdef Py_ssize_t most_promising(self, Vector prospects, Py_ssize_t count,
                                   const word* string) noexcept:
        cdef Py_ssize_t i, prospect, chosen = -1
        cdef double loss, promise, most = -1
        cdef word draws = 0
        for i in range(min(DRAWN, count)):
            draws = draws >> 32 if i % 2 else self.random.bits()
            prospect = prospects.ints[(draws & 0xFFFFFFFFULL) * count >> 32 if count > DRAWN else i]
            loss = LEAST_LOSS + max(0, self.loss(prospect, string))
            promise = (self.age - self.ages.reals[self.there(prospect, string)]) / (loss * loss)
            if promise > most:
                chosen, most = prospect, promise
        return chosen

    cdef void close(self, Py_ssize_t prospect) noexcept:
        if self.places.ints[prospect] < self.n_open:
            self.n_open -= 1
            self.swap(prospect, self.n_open)

    cdef void reopen(self, Py_ssize_t prospect) noexcept:
        if self.places.ints[prospect] >= self.n_open:
            self.swap(prospect, self.n_open)
            self.n_open += 1

    cdef void swap(self, Py_ssize_t prospect, Py_ssize_t place) noexcept:
        cdef int other = self.order.ints[place], former = self.places.ints[prospect]
        self.order.ints[former], self.places.ints[other] = other, former
        self.order.ints[place], self.places.ints[prospect] = prospect, place

    cdef Py_ssize_t variable(self, Py_ssize_t prospect) noexcept:
        if prospect < self.changes.count:
            return self.changes.variable(prospect)
        return self.long_ranges.ints[(prospect - self.changes.count) // 2]

    cdef Py_ssize_t here(self, Py_ssize_t variable, const word* string) noexcept:
        """The place in `worths` of the string's own level."""
        return self.changes.first(variable) + variable + self.changes.level(string, variable)

    cdef Py_ssize_t there(self, Py_ssize_t prospect, const word* string) noexcept:
        """The same for where the prospect leads."""
        if prospect >= self.changes.count:
            return prospect + self.variables.count
        cdef Py_ssize_t variable = self.changes.variable(prospect)
        return self.changes.first(variable) + variable + self.changes.other_level(string, prospect)

    cdef double loss(self, Py_ssize_t prospect, const word* string) noexcept:
        """As last measured, in typical changes."""
        cdef double loss = -self.worths.reals[self.there(prospect, string)]
        if prospect < self.changes.count:
            loss += self.worths.reals[self.here(self.changes.variable(prospect), string)]
        return min(MOST_LOSS, loss / self.typical) if self.typical else 0

    cdef void make(self, Py_ssize_t prospect, word* string) noexcept:
        if prospect < self.changes.count:
            self.changes.vary(string, prospect)
            return
        cdef Py_ssize_t index = prospect - self.changes.count, variable = self.variable(prospect)
        cdef word value = self.variables.get(string, variable)
        cdef word stride = <word>self.strides.reals[index // 2]
        if index % 2:
            value = min(value + stride, self.variables.size(variable) - 1)
        else:
            value -= min(value, stride)
        self.variables.put(string, variable, value)

    cdef void learn(self, Py_ssize_t prospect, const word* string, double gain) noexcept:
        """Takes what the prospect gained from that string. An infinity gives only the sign."""
        cdef Py_ssize_t variable = self.variable(prospect)
        cdef Py_ssize_t here = self.here(variable, string), there = self.there(prospect, string)
        cdef double* stride
        if isfinite(4 * gain) and gain:
            self.typical *= TYPICAL_STEP if fabs(gain) > self.typical else 1 / TYPICAL_STEP
            self.typical = self.typical or fabs(gain)
        elif gain:
            gain = (MOST_LOSS if gain > 0 else -MOST_LOSS) * self.typical
        if prospect >= self.changes.count:
            stride = self.strides.reals + (prospect - self.changes.count) // 2
            if gain < 0 and stride[0] >= 2:
                self.reopen(prospect)
            stride[0] *= LONGER if gain > 0 else SHORTER
            stride[0] = max(1, min(stride[0], self.variables.size(variable) / 2.0))
            self.worths.reals[there] = -self.typical * (gain <= 0)
            return
        self.worths.reals[there] = self.worths.reals[here] + gain
        self.ages.reals[here] = self.age
