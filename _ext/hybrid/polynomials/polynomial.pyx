"""A sparse polynomial for each output, in changes to a base: a term counts if all are made."""

cimport cython
from libc.float cimport DBL_EPSILON, FLT_EPSILON
from libc.math cimport fabs, floor, frexp, ldexp

from bism._ext.core.bits cimport get_bit, lowest_one, words_for
from bism._ext.core.forest cimport sets_of, singletons, top_of
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport int_vector, real_vector, word_vector
from bism._ext.workspace cimport Workspace


cdef double rounding_of(double value) noexcept:
    """Per term, relative to the largest value in the sum. It is larger for float32 values."""
    cdef int exponent
    cdef double leading = ldexp(frexp(value, &exponent), 18)
    if <float>value == value and value != floor(value) and leading != floor(leading):
        return 2 * FLT_EPSILON
    return 32 * DBL_EPSILON


@cython.final
cdef class Polynomial:
    def __init__(self, Variables variables, Trial base):
        self.base, self.width, self.changes = base, base.n_outputs, Changes(variables, base)
        self.rounding = rounding_of(base.fitness)
        self.starts, self.members, self.coefficients = int_vector(1), int_vector(), real_vector()
        self.terms_of = [int_vector() for _ in range(self.changes.count)]
        self.led_by = [int_vector() for _ in range(self.changes.count)]
        self.neighbours = [int_vector() for _ in range(variables.count)]
        self.index = {}
        self.flipped = word_vector(words_for(self.changes.count))
        self.residuals, self.sizes = real_vector(self.width), real_vector(self.width)

    def expanded(self):
        """The `terms` of each objective, kept until the model changes. Only bits have them."""
        if not self.changes.variables.binary:
            return None
        if self.expansion is None or self.expansion[0] != self.version:
            self.expansion = self.version, [self.terms(k) for k in range(self.base.n_objectives)]
        return self.expansion[1]

    def terms(self, Py_ssize_t objective):
        """One objective in the user's own bits, as {positions: coefficient}."""
        cdef Py_ssize_t term, i, bit, k = self.base.n_cheap + objective
        cdef dict sums = {(): self.base.outputs[k]}
        cdef list holding = [[] for _ in range(self.base.n_bits)]
        cdef tuple key, rest
        for term in range(self.n_terms()):
            first, last = self.starts.ints[term], self.starts.ints[term + 1]
            key = tuple([self.members.ints[i] for i in range(first, last)])
            accumulate(sums, holding, key, self.coefficients.reals[term * self.width + k])
        noise = 2 ** min(self.order, 4) * self.rounding * max(map(abs, sums.values()))
        for bit in range(self.base.n_bits):
            if get_bit(self.base.bits, bit):  # there z is 1 - x
                for key in holding[bit]:
                    rest = tuple([other for other in key if other != bit])
                    accumulate(sums, holding, rest, sums[key])
                    sums[key] = -sums[key]
        return {key: sums[key] for key in sorted(sorted(sums), key=len) if abs(sums[key]) > noise}

    def components(self):
        """The sets of variables that no term joins to each other."""
        cdef Workspace workspace = Workspace("blocks")
        cdef int* tops = singletons(workspace, len(self.neighbours))
        cdef Py_ssize_t variable, i
        cdef Vector others
        for variable in range(len(self.neighbours)):
            others = self.neighbours[variable]
            for i in range(others.size):
                tops[top_of(tops, others.ints[i])] = top_of(tops, variable)
        return sets_of(workspace, tops, len(self.neighbours))

    cdef Vector changes_that_count(self):
        """Those of the variables that are in a term or in a subset."""
        cdef Vector found = int_vector()
        cdef Py_ssize_t i, change
        cdef bint counts
        for i in range(self.changes.variables.count):
            counts = self.changes.variables.subset_index(i) >= 0
            for change in range(self.changes.first(i), self.changes.first(i + 1)):
                counts |= (<Vector>self.terms_of[change]).size > 0
            for change in range(self.changes.first(i), self.changes.first(i + 1) if counts else 0):
                found.push(change)
        return found

    cdef int gather(self, int first, Vector marks, Vector piece) except -1:
        """Collects the marked variables that terms join to `first`, and clears their marks."""
        cdef Py_ssize_t j, done = 0
        cdef Vector near
        piece.size, marks.ints[first] = 0, False
        piece.push(first)
        while done < piece.size:
            near = <Vector>self.neighbours[piece.ints[done]]
            done += 1
            for j in range(near.size):
                if marks.ints[near.ints[j]]:
                    marks.ints[near.ints[j]] = False
                    piece.push(near.ints[j])
        return 0

    cdef bint covers(self, Trial trial) noexcept:
        return trial.n_outputs == self.width and self.changes.read(trial.bits, self.flipped.words)

    cdef bint misses(self, Trial trial) noexcept:
        """Whether the trial is off by more than rounding. Leaves how far in `residuals`."""
        cdef word* flipped = self.flipped.words
        cdef double* residuals = self.residuals.reals
        cdef double* sizes = self.sizes.reals
        cdef double* coefficients
        cdef Py_ssize_t w, i, k, n_active = 1
        cdef Vector led
        cdef word rest
        cdef bint missed = False
        self.changes.read(trial.bits, flipped)
        for k in range(self.width):
            residuals[k] = trial.outputs[k] - self.base.outputs[k]
            sizes[k] = max(fabs(trial.outputs[k]), fabs(self.base.outputs[k]))
        for w in range(self.flipped.size):
            rest = flipped[w]
            while rest:
                led = <Vector>self.led_by[64 * w + lowest_one(rest)]
                rest &= rest - 1
                for i in range(led.size):
                    if self.holds_all(led.ints[i], flipped):
                        coefficients = self.coefficients.reals + led.ints[i] * self.width
                        n_active += 1
                        for k in range(self.width):
                            residuals[k] -= coefficients[k]
                            sizes[k] = max(sizes[k], fabs(coefficients[k]))
        for k in range(self.width):
            if fabs(residuals[k]) <= self.rounding * n_active * sizes[k]:
                residuals[k] = 0
            else:
                missed = True
        return missed

    cdef int fit(self, Trial trial, Vector flips) except -1:
        """Makes the model exact at this trial, through the term of exactly its flips."""
        if not self.misses(trial):
            return 0
        cdef bytes key = key_of(flips)
        cdef Py_ssize_t i, j, k, other, shared
        cdef bint known = key in self.index
        cdef Py_ssize_t term = self.index[key] if known else self.add_term(flips, key)
        cdef Vector others = self.terms_of[flips.ints[0]]
        cdef double* coefficients = self.coefficients.reals
        cdef double left
        for i in range(others.size):
            other, shared = others.ints[i], 0
            for j in range(self.starts.ints[other], self.starts.ints[other + 1]):
                shared += get_bit(self.flipped.words, self.members.ints[j])
            # A larger term that was fitted first has probably taken this one's value in.
            if shared == flips.size and other != term and not self.is_zero(other):
                for k in range(self.width):
                    left = coefficients[other * self.width + k] - self.residuals.reals[k]
                    if fabs(left) <= self.rounding * self.sizes.reals[k]:
                        coefficients[other * self.width + k] = 0
                if self.is_zero(other):
                    self.relink(other)
        for k in range(self.width):
            left = coefficients[term * self.width + k] + self.residuals.reals[k]
            if fabs(left) <= self.rounding * self.sizes.reals[k]:
                left = 0
            coefficients[term * self.width + k] = left
        if known:
            self.relink(term)
        self.version += 1
        return 0

    cdef int relink(self, Py_ssize_t term) except -1:
        """Renews its variables' neighbours, since a term that has become 0 joins nothing."""
        cdef Py_ssize_t i, j, change, variable
        cdef Vector terms
        for i in range(self.starts.ints[term], self.starts.ints[term + 1]):
            variable = self.changes.variable(self.members.ints[i])
            (<Vector>self.neighbours[variable]).size = 0
            for change in range(self.changes.first(variable), self.changes.first(variable + 1)):
                terms = self.terms_of[change]
                for j in range(terms.size):
                    if not self.is_zero(terms.ints[j]):
                        self.link(variable, terms.ints[j])
        return 0

    cdef int link(self, Py_ssize_t variable, Py_ssize_t term) except -1:
        cdef Vector others = <Vector>self.neighbours[variable]
        cdef Py_ssize_t i, other
        for i in range(self.starts.ints[term], self.starts.ints[term + 1]):
            other = self.changes.variable(self.members.ints[i])
            if other != variable and not others.holds(other):
                others.push(other)
        return 0

    cdef double* coefficients_of(self, Vector term) except NULL:
        """One for each output, to be written. The term is added, at 0, if it is new."""
        cdef bytes key = key_of(term)
        cdef Py_ssize_t index = self.index[key] if key in self.index else self.add_term(term, key)
        self.version += 1
        return self.coefficients.reals + index * self.width

    cdef int add_term(self, Vector flips, bytes key) except -1:
        cdef Py_ssize_t i, term = self.n_terms()
        self.index[key] = term
        self.order = max(self.order, flips.size)
        self.n_pairs += flips.size == 2
        self.n_higher += flips.size > 2
        self.coefficients.resize((term + 1) * self.width)
        (<Vector>self.led_by[flips.ints[0]]).push(term)
        for i in range(flips.size):
            self.members.push(flips.ints[i])
            (<Vector>self.terms_of[flips.ints[i]]).push(term)
        self.starts.push(self.members.size)
        for i in range(flips.size):
            self.link(self.changes.variable(flips.ints[i]), term)
        return term

    cdef bint holds_all(self, Py_ssize_t term, const word* flipped) noexcept:
        cdef Py_ssize_t i
        for i in range(self.starts.ints[term] + 1, self.starts.ints[term + 1]):
            if not get_bit(flipped, self.members.ints[i]):
                return False
        return True

    cdef bint has_term(self, Vector flips) except -1:
        return key_of(flips) in self.index

    cdef bint is_zero(self, Py_ssize_t term) noexcept:
        cdef Py_ssize_t k
        for k in range(self.width):
            if self.coefficients.reals[term * self.width + k] != 0:
                return False
        return True


cdef int accumulate(dict sums, list holding, tuple key, double coefficient) except -1:
    if key in sums:
        sums[key] += coefficient
    elif coefficient:
        sums[key] = coefficient
        for bit in key:
            holding[bit].append(key)
    return 0


cdef bytes key_of(Vector flips):
    """Sorts the few changes in place."""
    cdef Py_ssize_t i, j
    for i in range(1, flips.size):
        j = i
        while j and flips.ints[j - 1] > flips.ints[j]:
            flips.ints[j - 1], flips.ints[j] = flips.ints[j], flips.ints[j - 1]
            j -= 1
    return (<char*>flips.ints)[:flips.size * sizeof(int)]
