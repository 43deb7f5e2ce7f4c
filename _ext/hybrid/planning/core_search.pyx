"""Searches a program by dynamic programming over its core: the changes nearest to break-even.

It starts from the rounded relaxation and decides one change at a time. A state is dropped when
another is as good in every output, or when its bound cannot beat the best string. If more than
`beam` are left, those with the best bounds go on, and the search is no longer exact.
"""

cimport cython
from libc.math cimport INFINITY, fabs, floor
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memmove

from bism._ext.core.bits cimport get_bit, set_bit
from bism._ext.core.heap cimport Entry, pop, push
from bism._ext.core.vector cimport int_vector, real_vector, word_vector

cdef enum:
    HEADER = sizeof(State) // 8

cdef double TOLERANCE = 1e-12  # of the sum of an output's effects: the drift of running sums
cdef double LEAST_RATE = 1e-6  # among equal bounds, it prefers the states next to the limits


cdef inline double* outputs_of(State* state) noexcept:
    return <double*>(state + 1)


@cython.final
cdef class CoreSearch:
    """The program's changes apply to `base`. What it finds joins `front`, as predictions."""

    def __init__(self, Program program, Variables variables, Trial base, Front front,
                 Py_ssize_t beam):
        cdef Py_ssize_t i, width = program.width
        self.program, self.variables, self.base, self.front = program, variables, base, front
        self.beam, self.stride = beam, HEADER + width
        self.weights, self.core = real_vector(), int_vector()
        self.tolerances, self.point = real_vector(width), real_vector(width)
        self.step = real_vector(width)
        self.states, self.merged, self.bounds = real_vector(), real_vector(), real_vector()
        for i in range(width):
            self.tolerances.reals[i] = TOLERANCE * fabs(program.origin.reals[i])
        for i in range(program.effects.size):
            self.tolerances.reals[i % width] += TOLERANCE * fabs(program.effects.reals[i])

    cdef int begin(self, Goal goal, Random random) except -1:
        cdef Program program = self.program
        cdef Py_ssize_t i, k, first = program.n_limits
        cdef bint whole = True
        for k in range(program.n_objectives):
            self.weights.push_real(goal.weight(k))
        self.exact, self.cutoff = program.n_objectives == 1, -INFINITY
        self.work -= program.work
        feasible = program.relax(self.weights.reals)
        self.work += program.work
        if not feasible:
            return 0
        self.choose_core(random)
        self.states.resize(self.stride)
        cdef State* state = <State*>self.states.reals
        memcpy(outputs_of(state), program.origin.reals, 8 * program.width)
        for i in range(program.variables.size):
            whole &= program.effect(i)[first] == floor(program.effect(i)[first])
            for k in range(program.width if self.is_made(i) else 0):
                outputs_of(state)[k] += program.effect(i)[k]
        self.grain = max(self.tolerances.reals[first], whole - 1000 * self.tolerances.reals[first])
        return self.appraise(state)

    cdef double loss(self, Py_ssize_t change) noexcept:
        """What it costs, at the relaxation's prices, to decide this change the other way."""
        return max(0, self.program.costs.reals[change] * (1 if self.is_made(change) else -1))

    cdef int choose_core(self, Random random) except -1:
        """Orders the changes by their rate: their loss for each unit of priced slack they move."""
        cdef Program program = self.program
        cdef Py_ssize_t i, k, place, n = program.variables.size
        cdef Vector block = word_vector(n * sizeof(Entry) // 8), rates = real_vector(n)
        cdef Entry entry
        cdef int64_t order
        cdef double moved
        for i in range(n):
            moved = 0
            for k in range(program.n_limits):
                moved += fabs(program.prices.reals[k] * program.effect(i)[k])
            rates.reals[i] = self.loss(i) / moved if moved else 1 + self.loss(i)
            memcpy(&order, rates.reals + i, 8)
            # The last bits are rounding, and ties are for chance to break.
            entry.key, entry.tie, entry.item = -(order >> 20), random.below(1 << 30), i
            push(<Entry*>block.words, i, entry)
        self.losses, self.rates = real_vector(n + 1), real_vector(n + 1)
        for i in range(n):
            self.core.push(pop(<Entry*>block.words, n - i).item)
        self.losses.reals[n] = INFINITY
        for place in reversed(range(n)):
            i = self.core.ints[place]
            self.losses.reals[place] = min(self.losses.reals[place + 1], self.loss(i))
            self.rates.reals[place] = min(1, rates.reals[i])
        self.work += n * (8 + program.n_limits)
        return 0

    cdef bint run(self, Py_ssize_t work) except -1:
        """Goes on for about this much work. Returns whether the search has ended."""
        cdef Py_ssize_t limit = self.work + work
        while self.states.size and self.done < min(self.core.size, CORE_SIZE):
            if self.work >= limit:
                return False
            self.branch()
            if self.states.size > self.beam * self.stride:
                self.narrow()
        self.exact &= not self.states.size
        return True

    cdef int branch(self) except -1:
        """Merges the states with their twins that decide the next change the other way.

        Both lists fall by their outputs, so with one limit and one objective, only the last state
        kept can dominate the next. With more, that test still drops every duplicate.
        """
        cdef Program program = self.program
        cdef Py_ssize_t k, change = self.core.ints[self.done], stride = self.stride
        cdef Py_ssize_t old = 0, new = 0, size = self.states.size, width = program.width
        cdef double* step = self.step.reals
        cdef double* a
        cdef double* b
        cdef double least = self.cutoff
        cdef bint is_twin
        cdef Trial best = self.front.members[0] if self.front.members else None
        if program.n_objectives == 1 and best is not None and best.violation == 0:
            least = best.fitness + self.grain
        for k in range(width):
            step[k] = program.effect(change)[k] * (-1 if self.is_made(change) else 1)
        self.done += 1
        cdef double loss = self.losses.reals[self.done]
        cdef double rate = max(LEAST_RATE, self.rates.reals[self.done])
        self.merged.reserve(2 * size)
        cdef double* end = self.merged.reals
        cdef State* state
        while old < size or new < size:
            is_twin = old == size
            if old < size and new < size:
                a, b, k = self.states.reals + old + HEADER, self.states.reals + new + HEADER, 0
                while k + 1 < width and a[k] == b[k] + step[k]:
                    k += 1
                is_twin = b[k] + step[k] > a[k]
            state = <State*>end
            memcpy(end, self.states.reals + (new if is_twin else old), 8 * stride)
            if is_twin:
                new += stride
                for k in range(width):
                    end[HEADER + k] += step[k]
            else:
                old += stride
            if end != self.merged.reals and self.dominates(end - width, end + HEADER):
                continue
            if is_twin:
                set_bit(state.undone, self.done - 1)
                self.appraise(state)
            state.bound = state.worth - max(loss, rate * state.distance)
            if state.bound + LEAST_RATE * state.distance >= least and loss < INFINITY:
                end += stride
        self.merged.size = end - self.merged.reals
        self.states, self.merged = self.merged, self.states
        self.work += size // 2
        return 0

    cdef int appraise(self, State* state) except -1:
        cdef Program program = self.program
        cdef double* outputs = outputs_of(state)
        cdef double price, slack, worth = 0, distance = 0
        cdef bint feasible = True
        cdef Py_ssize_t k
        for k in range(program.n_limits):
            price, slack = program.prices.reals[k], outputs[k]
            feasible &= min(slack, program.spans.reals[k] - slack) >= -self.tolerances.reals[k]
            if price < 0:  # the upper end binds, or else it is only rounding
                slack = slack - program.spans.reals[k] if program.spans.reals[k] < INFINITY else 0
            worth += price * slack
            distance += fabs(price * slack)
        for k in range(program.n_objectives):
            worth += self.weights.reals[k] * outputs[program.n_limits + k]
        state.worth, state.distance = worth, distance
        return self.offer(state) if feasible else 0

    cdef bint dominates(self, const double* a, const double* b) noexcept:
        cdef Py_ssize_t k
        for k in reversed(range(self.program.width)):
            if a[k] < b[k]:
                return False
            if k < self.program.n_limits and self.program.spans.reals[k] < INFINITY:
                if a[k] != b[k]:
                    return False
        return True

    cdef int narrow(self) except -1:
        """Keeps the `beam` states with the best bounds, in their order."""
        cdef Py_ssize_t i, kept = 0, stride = self.stride, count = self.states.size // stride
        cdef Py_ssize_t ties = self.beam
        cdef double bound, least
        cdef double* states = self.states.reals
        self.bounds.resize(count)
        for i in range(count):
            self.bounds.reals[i] = (<State*>(states + i * stride)).bound
        least = ranked(self.bounds.reals, count, self.beam - 1)
        for i in range(self.beam):
            ties -= self.bounds.reals[i] > least
        for i in range(count):
            bound = (<State*>(states + i * stride)).bound
            if bound > least or (bound == least and ties):
                ties -= bound == least
                memmove(states + kept * stride, states + i * stride, 8 * stride)
                kept += 1
        self.states.size, self.exact = kept * stride, False
        if self.program.n_objectives > 1:
            self.cutoff = least
        self.work += count
        return 0

    cdef int offer(self, State* state) except -1:
        """Puts a feasible state on the front, if it is clearly new there."""
        cdef Program program = self.program
        cdef Py_ssize_t k, place, change, first = program.n_limits, count = program.n_objectives
        for k in range(count):
            self.point.reals[k] = outputs_of(state)[first + k] - self.tolerances.reals[first + k]
        self.work += 1 + (self.front.firsts.size // 32 if count > 2 else 0)
        if self.front.reaches(self.point.reals):
            return 0
        cdef Trial trial = self.base.blank()
        for place in range(self.core.size):
            change = self.core.ints[place]
            if self.is_made(change) != (place < CORE_SIZE and get_bit(state.undone, place)):
                self.variables.put(
                    trial.bits, program.variables.ints[change], program.values.words[change]
                )
        trial.set_outputs(outputs_of(state) + first, 0, count, count)
        self.front.offer(trial)
        self.work += 20 + self.core.size
        return 0


cdef double ranked(double* values, Py_ssize_t count, Py_ssize_t rank) noexcept:
    """The value of this rank from the top, with the larger ones moved before it (quickselect)."""
    cdef Py_ssize_t i, j, low = 0, high = count - 1
    cdef double middle
    while low < high:
        middle, i, j = values[rank], low, high
        while i <= j:
            while values[i] > middle:
                i += 1
            while values[j] < middle:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        if j < rank:
            low = i
        if rank < i:
            high = j
    return values[rank]
