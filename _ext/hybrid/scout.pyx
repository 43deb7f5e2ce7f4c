"""Finds the strings that the guide's beliefs speak for, at no cost in evaluations."""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from bism._ext.core.arithmetic cimport normal_quantile, pow
from bism._ext.core.bits cimport mix
from bism._ext.core.vector cimport word_vector
from bism._ext.engine.trial cimport new_trial
from bism._ext.gaussian.survey cimport MOST_TABLED
from bism._ext.hybrid.beliefs cimport Belief

cdef enum:
    TRIED = 1 << 13  # hashes; a string that has dropped out is answered by the engine's cache

cdef int SINGLES = 20  # the changes with the best means, which alone get a variance
cdef int SWAPPED = 3  # the best changes to 1 and to 0, which are also tried in pairs
cdef int LONGEST_PREFIX = 8  # the best 2, 4, ... changes are also tried together
cdef int PARTNERS = 32  # the changes that are tried with one that the rules forbid alone
cdef int MOST_STEPS = 6  # of a climb
cdef int LEADERS = 5  # the best trials, one of which is shaken for a second climb
cdef int SHAKE = 3  # the most changes of that shake
cdef int SAMPLED = 10  # values of a variable that has too many to try all
cdef double FINEST_STEP = 1e-3  # the usual least of those samples' steps, as a share of the range
cdef int MOST_DRAWN = 512  # changes whose gain a wide proposal draws
cdef double CAUTION = 0.7  # full deviations make too many changes at once
cdef double FAR = 0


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
        """Climbs the promise from the best trial, and from a shaken copy of a good one."""
        cdef Beliefs beliefs = self.beliefs
        cdef Trial start = beliefs.ranked(self.random.below(LEADERS))
        self.found, self.promise = None, -1
        if self.commons.n_objectives > 1:
            start = self.commons.any_leader()
        else:
            start = self.shaken(start, 1 + self.random.below(SHAKE))
            if self.random.uniform() < FAR:
                start = self.commons.random_trial()
        self.climb(beliefs.ranked(0).bits)
        self.climb(start.bits)
        return self.found

    cdef Trial wide(self):
        """Draws each single change's gain from its belief, and makes all the changes that gain.

        This is what finds the few variables that matter among hundreds.
        """
        cdef Py_ssize_t k
        cdef double variance
        cdef Belief belief
        cdef Trial trial = self.beliefs.ranked(0).blank()
        self.list_changes(trial.bits)
        cdef Change* changes = self.changes()
        self.n_changes, self.n_candidates = min(self.n_changes, MOST_DRAWN), 0
        for k in range(self.n_changes):
            self.variables.put(self.draft(), changes[k].variable, changes[k].value)
            self.n_candidates += 1
        self.beliefs.forecast(self.candidates.words, self.n_changes, True)
        for k in range(self.n_changes):
            variance = 0
            for belief in self.beliefs.members:
                variance += belief.weight * belief.weight * belief.variances.reals[k]
            changes[k].gain += CAUTION * sqrt(variance) * normal_quantile(
                (self.random.below(1 << 20) + 0.5) / (1 << 20)
            )
        qsort(changes, self.n_changes, sizeof(Change), best_first)
        for k in range(self.n_changes):
            if changes[k].gain > 0 or not self.is_new(trial.bits):
                self.make_change(trial.bits, k, 0)
        return trial if self.is_new(trial.bits) else None

    cdef Trial shaken(self, Trial base, Py_ssize_t count):
        cdef Trial trial = base.blank()
        cdef Py_ssize_t i, _change
        for _change in range(count):
            i = self.random.below(self.variables.count)
            self.variables.put(
                trial.bits, i, self.variables.other(i, self.variables.get(base.bits, i), self.random)
            )
        if not self.commons.rules.allows(trial.bits):
            self.commons.rules.mend(trial.bits, base.bits, self.random)
        return trial

    cdef int climb(self, const word* start) except -1:
        cdef Py_ssize_t _step, k, best
        cdef double promise, highest = -1
        for _step in range(MOST_STEPS):
            self.list_changes(start)
            self.shortlist()
            self.beliefs.forecast(self.candidates.words, self.n_candidates, False)
            best = -1
            for k in range(self.n_candidates):
                promise = self.beliefs.promise(k)
                if promise > highest:
                    best, highest = k, promise
            if best < 0:
                break
            start = self.candidates.words + best * self.here.size
            if highest > self.promise:
                self.found, self.promise = new_trial(start, self.variables.n_bits), highest
        return 0

    cdef int list_changes(self, const word* string) except -1:
        cdef Py_ssize_t i, k
        cdef word value, size, current, step
        cdef Belief belief
        memcpy(self.here.words, string, self.here.size * sizeof(word))
        for belief in self.beliefs.members:
            belief.survey.look_from(string)
        self.n_changes = 0
        for i in range(self.variables.count):
            size, current = self.variables.size(i), self.variables.get(string, i)
            if size <= <word>(SAMPLED + 1 if self.variables.ordered(i) else MOST_TABLED):
                for value in range(size):
                    self.list_change(i, value)
                continue
            for k in range(SAMPLED):
                value = self.random.bits() % size
                if self.variables.ordered(i) and k == 0:
                    value = self.variables.other(i, current, self.random)
                elif self.variables.ordered(i) and k > 2:
                    step = 1 + <word>(size * pow(FINEST_STEP, self.random.uniform()) / 2)
                    value = current - min(step, current) if k % 2 else min(current + step, size - 1)
                self.list_change(i, value)
        qsort(self.changes(), self.n_changes, sizeof(Change), best_first)
        return 0

    cdef int list_change(self, Py_ssize_t i, word value) except -1:
        cdef Belief belief
        cdef Py_ssize_t k
        if value == self.variables.get(self.here.words, i):
            return 0
        for k in range(max(0, self.n_changes - SAMPLED), self.n_changes):
            if self.changes()[k].variable == <word>i and self.changes()[k].value == value:
                return 0
        cdef double gain = 1e-9 * self.random.uniform()  # untried values are all alike
        for belief in self.beliefs.members:
            gain += belief.weight * belief.survey.gain(i, value)
        self.listed.resize((self.n_changes + 1) * sizeof(Change) // sizeof(word))
        self.changes()[self.n_changes] = Change(gain, value, i)
        self.n_changes += 1
        return 0

    cdef int shortlist(self) except -1:
        """Fills `candidates` from the best changes: alone, together, and as swaps of a 1 and a 0."""
        cdef Change* changes = self.changes()
        cdef Py_ssize_t k, up, down, length = 2
        cdef Py_ssize_t counts[2]
        cdef Py_ssize_t[2][8] best
        cdef word* string
        self.n_candidates = counts[0] = counts[1] = 0
        for k in range(min(self.n_changes, 8 * SINGLES)):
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
        cdef word* string = self.candidates.words + self.n_candidates * self.here.size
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
