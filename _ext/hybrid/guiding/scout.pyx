"""Finds the strings that the guide's beliefs speak for, at no cost in evaluations."""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from bism._ext.core.arithmetic cimport normal_quantile, pow
from bism._ext.core.bits cimport mix
from bism._ext.core.vector cimport word_vector
from bism._ext.engine.trial cimport new_trial
from bism._ext.gaussian.outlook cimport MOST_TABLED
from bism._ext.hybrid.guiding.beliefs cimport Belief

cdef enum:
    TRIED = 1 << 13  # hashes; a string that has dropped out is answered by the engine's cache
    SWAPPED = 2  # the best changes to 1 and to 0, which are also tried in pairs

cdef int SINGLES = 15  # the changes that look best, which alone get an exact forecast
cdef double OPTIMISM = 4  # the most deviations that count towards looking best
cdef int LONGEST_PREFIX = 8  # the best 2, 4, ... changes are also tried together
cdef int PARTNERS = 32  # the changes that are tried with one that the rules forbid alone
cdef int TRIES = 8  # for each new string that is wanted
cdef int STEPS = 1, SECOND_STEPS = 2  # of the two climbs; longer ones find no better strings
cdef int LEADERS = 5  # the best trials, one of which is shaken for the second climb
cdef int SHAKE = 3  # the most changes of that shake
cdef double FAR = 0.5  # the share of second climbs that start from a random point instead
cdef int SAMPLED = 10  # values of a variable that has too many to try all
cdef int ANYWHERE = 3  # of those; along an ordered one, the rest are steps of every scale
cdef double FINEST_STEP = 1e-3  # the usual least of those steps, as a share of the range
cdef int MOST_DRAWN = 512  # changes whose gain a wide proposal draws
cdef int WIDE_DRAWS = 6  # of which it takes the most promising
cdef double CAUTION = 0.8  # times the deviations: full ones make too many changes at once
# Among hundreds of variables, such as a compiler's flags, most do nothing, and bold draws are the
# quickest way to the rest. From THRONG variables to twice as many, their share grows from 0.
cdef int BOLD_DRAWS = 2
cdef double BOLD_CAUTION = 1.5, BOLD_SHARE = 0.6, THRONG = 100
cdef double ITEM_DISCOUNT = 0.7  # of a promise, for each item more, or useless items pile up
cdef double TIE_BREAK = 1e-9  # values that were never tried all look alike


cdef int best_first(const void* a, const void* b) noexcept nogil:
    """Leaves no ties, which each C library would break in its own way."""
    cdef const Change* x = <const Change*>a
    cdef const Change* y = <const Change*>b
    if x.gain != y.gain:
        return -1 if x.gain > y.gain else 1
    if x.variable != y.variable:
        return -1 if x.variable < y.variable else 1
    return (x.value > y.value) - (x.value < y.value)


cdef inline word hash_of(const word* string, Py_ssize_t n_words) noexcept:
    cdef word key = 0x9E3779B97F4A7C15ULL
    cdef Py_ssize_t k
    for k in range(n_words):
        key = mix(key ^ string[k])
    return key


@cython.final
cdef class Scout:
    def __init__(self, Commons commons, Beliefs beliefs):
        self.commons, self.beliefs = commons, beliefs
        self.variables, self.random = commons.variables, commons.random
        self.tried, self.here = word_vector(TRIED), word_vector(commons.n_words)
        self.throng = max(0, min(1, commons.variables.count / THRONG - 1))
        self.listed, self.candidates = word_vector(), word_vector()

    cdef int mark(self, const word* string) except -1:
        """Each hash has a pair of slots, so that two strings never push each other out."""
        cdef word key = hash_of(string, self.here.size)
        cdef word* slots = self.tried.words + 2 * (key % (TRIED // 2))
        if slots[0] != key:
            slots[0], slots[1] = key, slots[0]
        return 0

    cdef bint is_new(self, const word* string) noexcept:
        cdef word key = hash_of(string, self.here.size)
        cdef word* slots = self.tried.words + 2 * (key % (TRIED // 2))
        return slots[0] != key and slots[1] != key

    cdef Trial near(self):
        """Climbs the promise from the best trial, and from somewhere else."""
        cdef Beliefs beliefs = self.beliefs
        cdef Trial start
        if self.commons.n_objectives > 1:
            start = self.commons.any_leader()
        elif self.random.uniform() < FAR:
            start = self.commons.random_trial()
        else:
            start = beliefs.ranked(self.random.below(LEADERS))
            start = self.shaken(start, 1 + self.random.below(SHAKE))
        self.found, self.promise, self.best = None, -1, beliefs.ranked(0)
        self.climb(self.best.bits, STEPS)
        self.climb(start.bits, SECOND_STEPS)
        return self.found

    cdef Trial wide(self):
        """Draws each single change's gain from its belief, and makes all the changes that gain.

        This is what finds the few variables that matter among hundreds.
        """
        cdef Py_ssize_t k, _draw
        cdef bint bold = self.throng and self.random.uniform() < BOLD_SHARE * self.throng
        self.best = self.beliefs.ranked(0)
        self.list_changes(self.best.bits, 0)
        self.n_changes, self.n_candidates = min(self.n_changes, MOST_DRAWN), 0
        for k in range(self.n_changes):
            self.variables.put(self.draft(), self.changes()[k].variable, self.changes()[k].value)
            self.n_candidates += 1
        self.beliefs.forecast(self.candidates.words, self.n_changes, True)
        cdef Vector expected = self.listed.copy()
        self.found, self.promise, self.n_candidates = None, -1, 0
        for _draw in range(BOLD_DRAWS if bold else WIDE_DRAWS):
            memcpy(self.changes(), expected.words, self.n_changes * sizeof(Change))
            self.draw_gains(BOLD_CAUTION if bold else CAUTION)
        if self.pick(-1) >= 0:
            self.climb(self.found.bits, 1)
        return self.found

    cdef int draw_gains(self, double caution) except -1:
        """Adds a candidate. The beliefs must hold the variances of the listed changes."""
        cdef Py_ssize_t k
        cdef Belief belief = self.beliefs.members[0]
        cdef double variance, sparsity = belief.model.sparsity(self.here.words)
        cdef Change* changes = self.changes()
        cdef word* string = self.draft()
        for k in range(self.n_changes):
            variance = 0
            for belief in self.beliefs.members:
                variance += belief.weight * belief.weight * belief.variances.reals[k]
            changes[k].gain += sqrt(variance) * (
                caution * normal_quantile((self.random.below(1 << 20) + 0.5) / (1 << 20))
                + self.thrift(changes[k], sparsity)
            )
        qsort(changes, self.n_changes, sizeof(Change), best_first)
        for k in range(self.n_changes):
            if changes[k].gain <= 0 and self.is_new(string):
                break
            self.make_change(string, k, 0)
        return self.submit(string)

    cdef double thrift(self, Change change, double sparsity) noexcept:
        """The deviations added to a change's gain, so that a variable in doubt takes its default.

        An item of a subset is left out. A bit leans to the value that most of the best's bits hold.
        """
        if self.variables.size(change.variable) != 2:
            return 0
        cdef double lean = 1 if self.variables.subset_index(change.variable) >= 0 else sparsity
        return -lean if change.value else lean

    cdef Trial blind(self, Py_ssize_t most):
        """A new string with a few random changes to the best, or None if it finds none."""
        cdef Trial trial, best = self.beliefs.ranked(0)
        cdef Py_ssize_t attempt
        for attempt in range(4 * TRIES):
            trial = self.shaken(best, min(most, 1 + attempt))
            if self.is_new(trial.bits):
                return trial
        return None

    cdef Trial shaken(self, Trial base, Py_ssize_t count):
        cdef Trial trial = base.blank()
        cdef Py_ssize_t i, _change
        cdef word value
        for _change in range(count):
            i = self.random.below(self.variables.count)
            value = self.variables.other(i, self.variables.get(base.bits, i), self.random)
            self.variables.put(trial.bits, i, value)
        if not self.commons.rules.allows(trial.bits):
            self.commons.rules.mend(trial.bits, base.bits, self.random)
        return trial

    cdef int climb(self, const word* start, Py_ssize_t steps) except -1:
        cdef Py_ssize_t _step, best
        cdef double promise = -1
        for _step in range(steps):
            self.list_changes(start, OPTIMISM * self.random.uniform())
            self.shortlist()
            best = self.pick(promise)
            if best < 0:
                break
            start, promise = self.candidate(best), self.promise_of(best)
        return 0

    cdef Py_ssize_t pick(self, double least) except -2:
        """The candidate that promises most, or -1 if none promises more than `least`."""
        cdef Py_ssize_t k, best = -1
        cdef double promise
        self.beliefs.forecast(self.candidates.words, self.n_candidates, False)
        for k in range(self.n_candidates):
            promise = self.promise_of(k)
            if promise > least:
                best, least = k, promise
        if best >= 0 and least > self.promise:
            self.found, self.promise = new_trial(self.candidate(best), self.variables.n_bits), least
        return best

    cdef double promise_of(self, Py_ssize_t candidate) noexcept:
        cdef Py_ssize_t k, growth = 0
        for k in range(self.variables.n_subsets):
            growth += self.variables.chosen(self.candidate(candidate), self.variables.subset(k))
            growth -= self.variables.chosen(self.best.bits, self.variables.subset(k))
        return self.beliefs.promise(candidate) * pow(ITEM_DISCOUNT, growth)

    cdef int list_changes(self, const word* string, double optimism) except -1:
        cdef Py_ssize_t i, k
        cdef word value, size, current, step
        cdef Belief belief
        memcpy(self.here.words, string, self.here.size * sizeof(word))
        for belief in self.beliefs.members:
            belief.outlook.look_from(string)
        self.n_changes = 0
        for i in range(self.variables.count):
            size, current = self.variables.size(i), self.variables.get(string, i)
            if size <= <word>(SAMPLED + 1 if self.variables.ordered(i) else MOST_TABLED):
                for value in range(size):
                    self.list_change(i, value, optimism)
                continue
            for k in range(SAMPLED):
                value = self.random.bits() % size
                if self.variables.ordered(i) and k == 0:
                    value = self.variables.other(i, current, self.random)
                elif self.variables.ordered(i) and k >= ANYWHERE:
                    step = 1 + <word>(size * pow(FINEST_STEP, self.random.uniform()) / 2)
                    value = current - min(step, current) if k % 2 else min(current + step, size - 1)
                self.list_change(i, value, optimism)
        qsort(self.changes(), self.n_changes, sizeof(Change), best_first)
        return 0

    cdef int list_change(self, Py_ssize_t i, word value, double optimism) except -1:
        cdef Belief belief
        cdef Py_ssize_t k
        if value == self.variables.get(self.here.words, i):
            return 0
        for k in range(max(0, self.n_changes - SAMPLED), self.n_changes):
            if self.changes()[k].variable == <word>i and self.changes()[k].value == value:
                return 0
        cdef double gain = TIE_BREAK * self.random.uniform()
        for belief in self.beliefs.members:
            gain += belief.weight * belief.outlook.gain(i, value, optimism)
        self.listed.resize((self.n_changes + 1) * sizeof(Change) // sizeof(word))
        self.changes()[self.n_changes] = Change(gain, value, i)
        self.n_changes += 1
        return 0

    cdef int shortlist(self) except -1:
        """Makes candidates of the best changes: alone, together, and as swaps of a 1 and a 0."""
        cdef Change* changes = self.changes()
        cdef Py_ssize_t k, up, down, length = 2
        cdef Py_ssize_t counts[2]
        cdef Py_ssize_t[2][SWAPPED] best
        cdef word* string
        self.n_candidates = counts[0] = counts[1] = 0
        for k in range(min(self.n_changes, TRIES * SINGLES)):
            string = self.draft()
            if not self.make_change(string, k, -INFINITY):
                self.variables.put(string, changes[k].variable, changes[k].value)
                self.commons.rules.mend(string, self.here.words, self.random)
            self.submit(string)
            if self.n_candidates == SINGLES:
                break
        while length <= min(LONGEST_PREFIX, self.n_changes) and changes[length - 1].gain > 0:
            string = self.draft()
            for k in range(length):
                self.make_change(string, k, 0)
            self.submit(string)
            length *= 2
        for k in range(self.n_changes):
            if self.variables.size(changes[k].variable) == 2 and counts[changes[k].value] < SWAPPED:
                best[changes[k].value][counts[changes[k].value]] = k
                counts[changes[k].value] += 1
        for up in range(counts[1]):
            for down in range(counts[0]):
                string = self.draft()
                self.variables.put(string, changes[best[1][up]].variable, 1)
                self.variables.put(string, changes[best[0][down]].variable, 0)
                self.submit(string)
        return 0

    cdef word* draft(self) except NULL:
        """A copy of `here`, in the next candidate's place."""
        self.candidates.resize((self.n_candidates + 1) * self.here.size)
        cdef word* string = self.candidate(self.n_candidates)
        return <word*>memcpy(string, self.here.words, self.here.size * sizeof(word))

    cdef int submit(self, word* string) except -1:
        self.n_candidates += self.is_new(string) and self.commons.rules.allows(string)
        return 0

    cdef bint make_change(self, word* string, Py_ssize_t index, double least_gain) noexcept:
        """Makes a listed change if the rules allow it, or else with the best partner that they do.

        A variable changes once at most. Returns whether it was made.
        """
        cdef Variables variables = self.variables
        cdef Change change = self.changes()[index], partner
        cdef Py_ssize_t k, tries = 0
        cdef word before = variables.get(self.here.words, change.variable), value
        if variables.get(string, change.variable) != before:
            return False
        variables.put(string, change.variable, change.value)
        if self.commons.rules.allows(string):
            return True
        for k in range(self.n_changes):
            partner = self.changes()[k]
            value = variables.get(self.here.words, partner.variable)
            if change.gain + partner.gain < least_gain or tries == PARTNERS:
                break
            if variables.get(string, partner.variable) == value:
                tries += not variables.binary or partner.value != change.value
                variables.put(string, partner.variable, partner.value)
                if self.commons.rules.allows(string):
                    return True
                variables.put(string, partner.variable, value)
        variables.put(string, change.variable, before)
        return False
