"""Searches a polynomial, where a change costs only the terms that it touches.

A run anneals from a random string. It then takes from the best string so far each independent
piece that is better there (Whitley's partition crossover), so gains in separate places add up.
"""

cimport cython
from libc.math cimport INFINITY, fabs, sqrt

from bism._ext.core.arithmetic cimport log, pow
from bism._ext.core.variables cimport Subset, Variables
from bism._ext.core.vector cimport int_vector, real_vector
from bism._ext.hybrid.changes cimport OFF_GRID, UNCHANGED

cdef double TOLERANCE = 1e-11  # of the sum of an output's coefficients: the drift of running sums
cdef double BASE_TOLERANCE = 1e-14  # the same of its constant
# Each run draws its schedule, since none suits all functions. It starts at HOTTEST times the mean
# slope or up to HEAT_RANGE times less, and cools by LEAST_COOLING to COOLING_RANGE times that.
cdef double HOTTEST = 0.7, HEAT_RANGE = 2.5, LEAST_COOLING = 3, COOLING_RANGE = 2.5
cdef double MOST_PRICE_STEP = 0.3, PRICE_STEP_RANGE = 10, HIGHEST_PRICE = 1e100

cdef enum:
    MOST_FINAL_SWEEPS = 30  # at no temperature; plateaus and prices could keep them going
    # Steps of work: to compare a point with a front, members to a step, and to make a trial.
    SHIFT_WORK = 2  # to make a change, besides its terms
    LOOK_UP_WORK = 4
    MEMBERS_PER_STEP = 32
    TRIAL_WORK = 20

# Quantiles of an exponential variable: a loss is accepted below a random one times the temperature.
cdef double LOSSES[256]
for _quantile in range(256):
    LOSSES[_quantile] = -log((_quantile + 0.5) / 256)


@cython.final
cdef class Annealer:
    def __init__(self, Polynomial model, Vector free_changes, Front front, Random random):
        cdef Py_ssize_t i, k, count = model.changes.variables.count, width = model.width
        self.model, self.changes, self.free_changes = model, model.changes, free_changes.copy()
        self.front, self.random = front, random
        self.width, self.first_objective = width, model.base.n_cheap
        self.n_objectives = model.base.n_objectives
        self.sums, self.held = Sums(model), int_vector(count)
        self.outputs, self.slopes = self.sums.outputs, self.sums.slopes
        self.n_chosen = int_vector(self.changes.variables.n_subsets)
        self.prices = real_vector(width)
        self.tolerances, self.point = real_vector(width), real_vector(width)
        self.component, self.former, self.marks = int_vector(), int_vector(count), int_vector(count)
        for k in range(width):
            self.tolerances.reals[k] = BASE_TOLERANCE * fabs(model.base.outputs[k])
        for i in range(model.coefficients.size):
            self.tolerances.reals[i % width] += TOLERANCE * fabs(model.coefficients.reals[i])

    cdef Py_ssize_t n_bytes(self):
        return self.sums.n_bytes() + sizeof(int) * (self.free_changes.size + 3 * self.held.size)

    cdef int begin(self, Goal goal, Py_ssize_t sweeps) except -1:
        """Starts a run, with temperatures and prices scaled to the slopes of a random string."""
        cdef Py_ssize_t i, k, n_free = self.free_changes.size
        cdef double* sizes = self.point.reals
        cdef double scale = 0
        cdef Trial start
        self.reset()
        self.random.shuffle(self.free_changes.ints, n_free)
        if self.n_chosen.size:
            start = self.model.base.blank()
            self.changes.variables.draw(start.bits, self.random)
            self.go_to(start.bits)
        for i in range(0 if self.n_chosen.size else n_free):
            if self.random.below(2):
                self.toggle(self.free_changes.ints[i])
        self.point.zero()
        for i in range(self.changes.count * self.width):
            sizes[i % self.width] += fabs(self.slopes.reals[i]) / n_free
        for k in range(self.n_objectives):
            scale += goal.weight(k) * sizes[self.first_objective + k]
        scale = scale or 1
        for k in range(self.width):
            self.prices.reals[k] = scale / (sizes[k] or 1)
        for k in range(self.n_objectives):
            self.prices.reals[self.first_objective + k] = goal.weight(k)
        self.goal, self.sweeps_left = goal, sweeps
        self.temperature = HOTTEST * scale * pow(HEAT_RANGE, -self.random.uniform())
        self.cooling = pow(
            LEAST_COOLING * pow(COOLING_RANGE, self.random.uniform()), -1.0 / max(1, sweeps)
        )
        self.price_step = 1 + MOST_PRICE_STEP * pow(PRICE_STEP_RANGE, -self.random.uniform())
        if sweeps and self.random.below(2):  # warms the best string, to loosen a few pieces of it
            start = goal.best_of(self.front.members)
            self.go_to(start.bits)
            self.temperature /= pow(HEAT_RANGE, self.random.uniform())
        return 0

    cdef int go_to(self, const word* string) except -1:
        cdef Py_ssize_t i, variable
        for i in range(self.free_changes.size):
            variable = self.changes.variable(self.free_changes.ints[i])
            if self.differs(string, variable):
                self.hold(variable, self.changes.held(string, variable))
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
        for _sweep in range(MOST_FINAL_SWEEPS):
            if not self.sweep(0) and self.feasible():
                break
        cdef Trial best = self.goal.best_of(self.front.members)
        self.cross(best.bits, self.leeway)
        if self.leeway:
            self.find_tie(best.bits)
        if self.n_objectives > 1:  # the strings between two points of the front fill its gaps
            best = self.front.members[self.random.below(len(self.front.members))]
            self.cross(best.bits, 0)
            self.work += 2 * self.n_objectives * len(self.front.members)
        return True

    cdef int find_tie(self, const word* best) except -1:
        """Also makes the single changes that cost less than the leeway."""
        cdef Trial trial = self.string()
        self.cross(best, 0)  # the pieces that are clearly better must not be lost
        self.go_to(trial.bits)
        self.sweep(self.leeway / 2)
        self.tie = self.string() if self.feasible() else None
        return 0

    cdef int sweep(self, double temperature) except -1:
        """Tries each change once. Returns how many were gains."""
        cdef Py_ssize_t i, k, change, gains = 0
        cdef double gain, least_gain
        cdef word draws = 0
        for i in range(self.free_changes.size):
            change = self.free_changes.ints[i]
            draws = draws >> 8 if i % 8 else self.random.bits()
            least_gain = -temperature * LOSSES[draws & 255]
            if self.n_chosen.size and self.is_at_limit(self.changes.variable(change)):
                gains += self.swap(change, least_gain)
                continue
            gain = self.gain(change)
            if gain >= least_gain:
                self.toggle(change)
                self.offer()
                gains += gain > 0
        self.work += self.free_changes.size * self.n_objectives
        # Prices swing so that the search keeps crossing each constraint's limit.
        for k in range(self.width):
            if not self.first_objective <= k < self.first_objective + self.n_objectives:
                if self.outputs.reals[k] < -self.tolerances.reals[k]:
                    self.prices.reals[k] = min(
                        self.prices.reals[k] * self.price_step, HIGHEST_PRICE
                    )
                elif temperature:
                    self.prices.reals[k] /= self.price_step
        return gains

    cdef bint is_at_limit(self, Py_ssize_t variable) noexcept:
        """Whether its change alone would give its subset a size that is not allowed."""
        cdef Variables variables = self.changes.variables
        cdef Py_ssize_t index = variables.subset_index(variable)
        if index < 0:
            return False
        if self.is_chosen(variable):
            return self.n_chosen.ints[index] <= variables.subset(index).least
        return self.n_chosen.ints[index] >= variables.subset(index).most

    cdef bint is_chosen(self, Py_ssize_t variable) noexcept:
        return self.changes.variables.get(self.model.base.bits, variable) != (
            self.held.ints[variable] != UNCHANGED
        )

    cdef bint swap(self, Py_ssize_t change, double least_gain) except -1:
        """Tries the change with its best partner, if it is on the subset's smaller side.

        Returns whether that was a gain.
        """
        cdef Variables variables = self.changes.variables
        cdef Py_ssize_t variable = self.changes.variable(change), other, partner = -1
        cdef Py_ssize_t index = variables.subset_index(variable)
        cdef Subset subset = variables.subset(index)
        cdef bint chosen = self.is_chosen(variable)
        if chosen != (2 * self.n_chosen.ints[index] <= subset.stop - subset.start):
            return False
        cdef double gain, best = -INFINITY, first_gain = self.gain(change)
        self.toggle(change)
        for other in range(subset.start, subset.stop):
            if other != variable and self.is_chosen(other) != chosen:
                gain = self.gain(self.changes.first(other))
                if gain > best:
                    partner, best = self.changes.first(other), gain
        self.work += subset.stop - subset.start
        self.toggle(partner if first_gain + best >= least_gain else change)
        self.offer()
        return first_gain + best > self.tolerances.reals[self.first_objective]

    cdef int cross(self, const word* string, double leeway) except -1:
        """Copies each piece in which `string` differs, and keeps it unless it is worse.

        With leeway, it must be better by a random margin.
        """
        cdef Py_ssize_t i, j, variable
        cdef double needed
        self.marks.zero()
        for i in range(self.free_changes.size):
            variable = self.changes.variable(self.free_changes.ints[i])
            self.marks.ints[variable] = self.differs(string, variable)
        for i in range(self.free_changes.size):
            variable = self.changes.variable(self.free_changes.ints[i])
            if not self.marks.ints[variable]:
                continue
            self.model.gather(variable, self.marks, self.component)
            needed = self.score()
            if leeway:
                needed += leeway * sqrt(self.component.size) * LOSSES[self.random.below(256)]
            for j in range(self.component.size):
                variable = self.component.ints[j]
                self.former.ints[j] = self.held.ints[variable]
                self.hold(variable, self.changes.held(string, variable))
            self.offer()
            if self.n_misfits or self.score() < needed:
                for j in range(self.component.size):
                    self.hold(self.component.ints[j], self.former.ints[j])
        return 0

    cdef bint differs(self, const word* string, Py_ssize_t variable) noexcept:
        cdef Py_ssize_t change = self.changes.held(string, variable)
        return change != self.held.ints[variable] and change != OFF_GRID

    cdef int reset(self) except -1:
        """Goes to the base string."""
        cdef Py_ssize_t i
        for i in range(self.held.size):
            self.held.ints[i] = UNCHANGED
        for i in range(self.n_chosen.size):
            self.n_chosen.ints[i] = self.changes.variables.chosen(
                self.model.base.bits, self.changes.variables.subset(i)
            )
        self.n_misfits = 0
        self.sums.reset()
        self.work += self.model.n_terms()
        return 0

    cdef void hold(self, Py_ssize_t variable, Py_ssize_t change) noexcept:
        if self.n_chosen.size and change != self.held.ints[variable]:
            self.recount(variable)
        if self.held.ints[variable] != UNCHANGED:
            self.work += SHIFT_WORK + self.sums.shift(self.held.ints[variable], -1)
        if change != UNCHANGED:
            self.work += SHIFT_WORK + self.sums.shift(change, 1)
        self.held.ints[variable] = change

    cdef void recount(self, Py_ssize_t variable) noexcept:
        """Before the variable changes."""
        cdef Py_ssize_t index = self.changes.variables.subset_index(variable)
        if index < 0:
            return
        cdef Subset subset = self.changes.variables.subset(index)
        self.n_misfits += subset.least <= self.n_chosen.ints[index] <= subset.most
        self.n_chosen.ints[index] += -1 if self.is_chosen(variable) else 1
        self.n_misfits -= subset.least <= self.n_chosen.ints[index] <= subset.most

    cdef void toggle(self, Py_ssize_t change) noexcept:
        """Makes the change, or takes it back if it is made."""
        cdef Py_ssize_t variable = self.changes.variable(change)
        self.hold(variable, UNCHANGED if self.held.ints[variable] == change else change)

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
        return not self.n_misfits

    cdef Trial string(self):
        cdef Trial trial = self.model.base.blank()
        cdef Py_ssize_t i
        for i in range(self.held.size):
            if self.held.ints[i] != UNCHANGED:
                self.changes.make(trial.bits, self.held.ints[i])
        self.work += TRIAL_WORK + self.changes.variables.n_words
        return trial

    cdef int offer(self) except -1:
        """Puts the string on the front, as a prediction, if it is clearly new there."""
        cdef Py_ssize_t k, first = self.first_objective
        cdef double* point = self.point.reals
        for k in range(self.n_objectives):
            point[k] = self.outputs.reals[first + k] - self.tolerances.reals[first + k]
        if not self.feasible():
            return 0
        if self.n_objectives > 1:
            self.work += LOOK_UP_WORK
        if self.n_objectives > 2:
            self.work += self.front.firsts.size // MEMBERS_PER_STEP
        if self.front.reaches(point):
            return 0
        cdef Trial trial = self.string()
        trial.set_outputs(self.outputs.reals + first, 0, self.n_objectives, self.n_objectives)
        self.front.offer(trial)
        return 0
