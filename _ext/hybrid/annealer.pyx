"""Searches a polynomial, where a change costs only the terms that it touches.

A run anneals from a random string. It then takes from the best string so far each independent
piece that is better there (Whitley's partition crossover), so gains in separate places add up.
"""

cimport cython
from libc.math cimport fabs
from libc.string cimport memcpy

from bism._ext.core.arithmetic cimport log, pow
from bism._ext.core.vector cimport int_vector, real_vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.changes cimport OFF_GRID, UNCHANGED

cdef double TOLERANCE = 1e-11  # of the sum of an output's coefficients: the drift of running sums

# Quantiles of an exponential variable: a loss is accepted below a random one times the temperature.
cdef double LOSSES[256]
for _quantile in range(256):
    LOSSES[_quantile] = -log((_quantile + 0.5) / 256)


@cython.final
cdef class Annealer:
    def __init__(self, Polynomial model, Vector free_changes, Front front, Random random):
        cdef Py_ssize_t i, k, count = model.changes.variables.count, width = model.width
        cdef Vector terms
        self.model, self.changes, self.free_changes = model, model.changes, free_changes.copy()
        self.front, self.random = front, random
        self.width, self.first_objective = width, model.base.n_cheap
        self.n_objectives = model.base.n_objectives
        self.starts, self.terms = int_vector(1), int_vector()
        for terms in model.terms_of:
            for i in range(terms.size):
                if not model.is_zero(terms.ints[i]):
                    self.terms.push(terms.ints[i])
            self.starts.push(self.terms.size)
        self.held, self.slopes = int_vector(count), real_vector(self.changes.count * width)
        self.lacking, self.lacking_xor = int_vector(model.n_terms()), int_vector(model.n_terms())
        self.outputs, self.prices = real_vector(width), real_vector(width)
        self.tolerances, self.point = real_vector(width), real_vector(width)
        self.component, self.former, self.marks = int_vector(), int_vector(count), int_vector(count)
        for k in range(width):
            self.tolerances.reals[k] = 1e-3 * TOLERANCE * fabs(model.base.outputs[k])
        for i in range(model.coefficients.size):
            self.tolerances.reals[i % width] += TOLERANCE * fabs(model.coefficients.reals[i])

    cdef Py_ssize_t n_bytes(self):
        cdef Vector vector
        return sum([
            vector.capacity * vector.item_size
            for vector in (
                self.free_changes, self.starts, self.terms, self.held, self.slopes, self.lacking,
                self.lacking_xor, self.marks,
            )
        ])

    cdef int begin(self, Goal goal, Py_ssize_t sweeps) except -1:
        """Starts a run, with temperatures and prices scaled to the slopes of a random string."""
        cdef Py_ssize_t i, k, variable, n_free = self.free_changes.size
        cdef double* sizes = self.point.reals
        cdef double scale = 0
        cdef Trial best
        self.reset()
        self.random.shuffle(self.free_changes.ints, n_free)
        for i in range(n_free):
            if self.random.below(2):
                self.toggle(self.free_changes.ints[i])
        self.point.zero()
        for i in range(self.slopes.size):
            sizes[i % self.width] += fabs(self.slopes.reals[i]) / n_free
        for k in range(self.n_objectives):
            scale += goal.weight(k) * sizes[self.first_objective + k]
        scale = scale or 1
        for k in range(self.width):
            self.prices.reals[k] = scale / (sizes[k] or 1)
        for k in range(self.n_objectives):
            self.prices.reals[self.first_objective + k] = goal.weight(k)
        self.goal, self.sweeps_left = goal, sweeps
        self.temperature = scale * pow(4, -self.random.uniform())
        self.cooling = pow(4 * pow(8, self.random.uniform()), -1.0 / max(1, sweeps))
        self.price_step = 1 + 0.3 * pow(10, -self.random.uniform())
        if sweeps and self.random.below(2):  # warms the best string, to loosen a few pieces of it
            best = goal.best_of(self.front.members)
            for i in range(n_free):
                variable = self.changes.variable(self.free_changes.ints[i])
                if self.differs(best.bits, variable):
                    self.hold(variable, self.changes.held(best.bits, variable))
            self.temperature /= pow(4, self.random.uniform())
        return 0

    cdef bint run(self, Py_ssize_t work) except -1:
        """Goes on for about this much work. Returns whether the run has ended."""
        cdef Py_ssize_t _sweep, limit = self.work + work
        while self.sweeps_left:
            if self.work >= limit:
                return False
            self.sweep(self.temperature)
            self.temperature *= self.cooling
            self.sweeps_left -= 1
        for _sweep in range(30):
            if not self.sweep(0) and self.feasible():
                break
        cdef Trial best = self.goal.best_of(self.front.members)
        self.cross(best.bits)
        if self.n_objectives > 1:  # the strings between two points of the front fill its gaps
            best = self.front.members[self.random.below(len(self.front.members))]
            self.cross(best.bits)
            self.work += 2 * self.n_objectives * len(self.front.members)
        return True

    cdef int sweep(self, double temperature) except -1:
        """Tries each change once. Returns how many were gains."""
        cdef Py_ssize_t i, k, change, gains = 0
        cdef double gain
        cdef word draws = 0
        for i in range(self.free_changes.size):
            change = self.free_changes.ints[i]
            gain = self.gain(change)
            draws = draws >> 8 if i % 8 else self.random.bits()
            if gain >= -temperature * LOSSES[draws & 255]:
                self.toggle(change)
                self.offer()
                gains += gain > 0
        self.work += self.free_changes.size * self.n_objectives
        # Prices swing so that the search keeps crossing each constraint's limit.
        for k in range(self.width):
            if not self.first_objective <= k < self.first_objective + self.n_objectives:
                if self.outputs.reals[k] < -self.tolerances.reals[k]:
                    self.prices.reals[k] = min(self.prices.reals[k] * self.price_step, 1e100)
                elif temperature:
                    self.prices.reals[k] /= self.price_step
        return gains

    cdef int cross(self, const word* string) except -1:
        """Copies each piece in which `string` differs, and keeps it unless it is worse."""
        cdef Py_ssize_t i, j, variable
        cdef double before
        self.marks.zero()
        for i in range(self.free_changes.size):
            variable = self.changes.variable(self.free_changes.ints[i])
            if self.marks.ints[variable] or not self.differs(string, variable):
                continue
            self.gather(variable, string)
            before = self.score()
            for j in range(self.component.size):
                variable = self.component.ints[j]
                self.former.ints[j] = self.held.ints[variable]
                self.hold(variable, self.changes.held(string, variable))
            self.offer()
            if self.score() < before:
                for j in range(self.component.size):
                    self.hold(self.component.ints[j], self.former.ints[j])
        return 0

    cdef int gather(self, int first, const word* string) except -1:
        """Collects the differing variables that terms join to `first`."""
        cdef Py_ssize_t j, done = 0
        cdef Vector near
        cdef int variable
        self.component.size, self.marks.ints[first] = 0, True
        self.component.push(first)
        while done < self.component.size:
            near = self.model.neighbours[self.component.ints[done]]
            done += 1
            for j in range(near.size):
                variable = near.ints[j]
                if not self.marks.ints[variable] and self.differs(string, variable):
                    self.marks.ints[variable] = True
                    self.component.push(variable)
        return 0

    cdef bint differs(self, const word* string, Py_ssize_t variable) noexcept:
        cdef Py_ssize_t change = self.changes.held(string, variable)
        return change != self.held.ints[variable] and change != OFF_GRID

    cdef int reset(self) except -1:
        """Goes to the base string, which also clears the drift of the running sums."""
        cdef Py_ssize_t term, i
        cdef int* starts = self.model.starts.ints
        cdef int* members = self.model.members.ints
        for i in range(self.held.size):
            self.held.ints[i] = UNCHANGED
        self.slopes.zero()
        self.lacking_xor.zero()
        memcpy(self.outputs.reals, self.model.base.outputs, 8 * self.width)
        for term in range(self.lacking.size):
            self.lacking.ints[term] = starts[term + 1] - starts[term]
            for i in range(starts[term], starts[term + 1]):
                self.lacking_xor.ints[term] ^= members[i]
            if self.lacking.ints[term] == 1:
                memcpy(
                    self.slopes.reals + members[starts[term]] * self.width,
                    self.model.coefficients.reals + term * self.width,
                    8 * self.width,
                )
        self.work += self.lacking.size
        return 0

    cdef void hold(self, Py_ssize_t variable, Py_ssize_t change) noexcept:
        if self.held.ints[variable] != UNCHANGED:
            self.shift(self.held.ints[variable], -1)
        if change != UNCHANGED:
            self.shift(change, 1)
        self.held.ints[variable] = change

    cdef void toggle(self, Py_ssize_t change) noexcept:
        """Makes the change, or takes it back if it is made."""
        cdef Py_ssize_t variable = self.changes.variable(change)
        self.hold(variable, UNCHANGED if self.held.ints[variable] == change else change)

    cdef void shift(self, Py_ssize_t change, int step) noexcept:
        """Adds a change to the sums for a step of 1, and takes it out for -1."""
        cdef Py_ssize_t i, j, k, term, other, others_lacking, width = self.width
        cdef int* starts = self.model.starts.ints
        cdef int* members = self.model.members.ints
        cdef int* lacking = self.lacking.ints
        cdef int* lacking_xor = self.lacking_xor.ints
        cdef double* slopes = self.slopes.reals
        cdef double* coefficients
        for k in range(width):
            self.outputs.reals[k] += step * slopes[change * width + k]
        self.work += self.starts.ints[change + 1] - self.starts.ints[change] + 2
        for i in range(self.starts.ints[change], self.starts.ints[change + 1]):
            term = self.terms.ints[i]
            others_lacking = lacking[term] - (step > 0)
            lacking[term] -= step
            lacking_xor[term] ^= change
            coefficients = self.model.coefficients.reals + term * width
            # A term is in a change's slope when all its other changes are made.
            if others_lacking == 1:
                other = lacking_xor[term] ^ (0 if step > 0 else change)
                for k in range(width):
                    slopes[other * width + k] += step * coefficients[k]
            elif others_lacking == 0:
                for j in range(starts[term], starts[term + 1]):
                    if members[j] != change:
                        for k in range(width):
                            slopes[members[j] * width + k] += step * coefficients[k]

    cdef double gain(self, Py_ssize_t change) noexcept:
        """Of `toggle`."""
        cdef Py_ssize_t k, held = self.held.ints[self.changes.variable(change)]
        cdef double* made = self.slopes.reals + change * self.width
        cdef double* lost = self.slopes.reals + max(0, held) * self.width
        cdef double makes = held != change, loses = held != UNCHANGED
        cdef double rise, total = 0
        if self.width == 1:
            return makes * made[0] - loses * lost[0]
        for k in range(self.width):
            rise = makes * made[k] - loses * lost[k]
            if not self.first_objective <= k < self.first_objective + self.n_objectives:
                rise = min(0, self.outputs.reals[k] + rise) - min(0, self.outputs.reals[k])
            total += self.prices.reals[k] * rise
        return total

    cdef double score(self) noexcept:
        cdef double total = 0
        cdef Py_ssize_t k
        for k in range(self.width):
            if self.first_objective <= k < self.first_objective + self.n_objectives:
                total += self.prices.reals[k] * self.outputs.reals[k]
            else:
                total += self.prices.reals[k] * min(0, self.outputs.reals[k])
        return total

    cdef bint feasible(self) noexcept:
        cdef Py_ssize_t k
        for k in range(self.width):
            if not self.first_objective <= k < self.first_objective + self.n_objectives:
                if self.outputs.reals[k] < -self.tolerances.reals[k]:
                    return False
        return True

    cdef int offer(self) except -1:
        """Puts the string on the front, as a prediction, if it is clearly new there."""
        cdef Py_ssize_t k, first = self.first_objective
        cdef double* point = self.point.reals
        for k in range(self.n_objectives):
            point[k] = self.outputs.reals[first + k] - self.tolerances.reals[first + k]
        if not self.feasible():
            return 0
        if self.n_objectives > 1:
            self.work += 4 + (self.front.firsts.size // 32 if self.n_objectives > 2 else 0)
        if self.front.reaches(point):
            return 0
        cdef Trial trial = self.model.base.blank()
        for k in range(self.held.size):
            if self.held.ints[k] != UNCHANGED:
                self.changes.make(trial.bits, self.held.ints[k])
        trial.set_outputs(self.outputs.reals + first, 0, self.n_objectives, self.n_objectives)
        self.front.offer(trial)
        self.work += 20 + self.changes.variables.n_words
        return 0
