"""Small sets of changes that may be terms. Each costs one string to test, far less than a hunt."""

cimport cython

from bism._ext.core.vector cimport int_vector
from bism._ext.hybrid.changes cimport Changes
from bism._ext.hybrid.polynomials.polynomial cimport MOST_ORDER, key_of

cdef enum:
    MOST_NEIGHBOURS_GUESSED = 48
    SIBLINGS = 1  # guesses that differ from a term in one variable's level
    FREE_HITS = 3  # with which each kind of guess is credited at first

cdef double WORTH_GUESSING = 0.15  # hits per guess; a hunt costs about the inverse


@cython.final
cdef class Guesses:
    def __init__(self, Polynomial model, Random random):
        self.model, self.random, self.guessed = model, random, set()
        self.waiting = [[] for _ in range(MOST_ORDER + 1)]
        self.n_hits, self.n_misses = int_vector(MOST_ORDER + 1), int_vector(MOST_ORDER + 1)

    cdef Vector take(self, int* kind, bint each_pair):
        """The smallest guess of a kind whose guesses pay. Then, if asked, each pair in turn."""
        cdef Changes changes = self.model.changes
        cdef Py_ssize_t size, hits
        cdef list waiting
        cdef Vector flips
        for size in range(SIBLINGS, MOST_ORDER + 1):
            waiting, kind[0] = self.waiting[size], size
            hits = self.n_hits.ints[size]
            if hits + FREE_HITS < WORTH_GUESSING * (hits + self.n_misses.ints[size]):
                waiting.clear()
            while waiting:
                flips = waiting.pop()
                if not self.model.has_term(flips):
                    return flips
        kind[0] = SWEPT
        while each_pair and self.pairs_swept < changes.count * changes.count:
            flips = int_vector(2)
            flips.ints[0], flips.ints[1] = divmod(self.pairs_swept, changes.count)
            self.pairs_swept += 1
            if (
                changes.variable(flips.ints[0]) < changes.variable(flips.ints[1])
                and not self.model.has_term(flips) and key_of(flips) not in self.guessed
            ):
                return flips
        return None

    cdef int add_around(self, Vector term) except -1:
        """Guesses a term's siblings, it with one more linked variable, and missing triangles."""
        cdef Changes changes = self.model.changes
        cdef Py_ssize_t i, j, k, variable, other
        cdef Vector near, flips
        cdef bint within, linked_to_all
        for i in range(term.size if term.size > 1 else 0):
            variable = changes.variable(term.ints[i])
            for other in range(changes.first(variable), changes.first(variable + 1)):
                if other != term.ints[i]:
                    flips = term.copy()
                    flips.ints[i] = other
                    self.guess(flips, SIBLINGS)
        for i in range(term.size if term.size == 2 else 1):
            near = self.model.neighbours[changes.variable(term.ints[i])]
            for j in range(near.size if near.size <= MOST_NEIGHBOURS_GUESSED else 0):
                other, within, linked_to_all = near.ints[j], False, True
                for k in range(term.size):
                    variable = changes.variable(term.ints[k])
                    within |= variable == other
                    linked_to_all &= (<Vector>self.model.neighbours[variable]).holds(other)
                if within:
                    continue
                flips = term.copy()
                if linked_to_all and term.size < MOST_ORDER:
                    flips.push(changes.any_of(other, self.random))
                    self.guess(flips, flips.size)
                elif term.size == 2:
                    flips.ints[i] = changes.any_of(other, self.random)
                    self.guess(flips, flips.size)
        return 0

    cdef int take_advice(self, Polynomial estimate) except -1:
        """Guesses the regression's terms, so that each costs one string to measure exactly."""
        cdef Py_ssize_t term, i, variable
        cdef Vector flips
        self.advised = True
        self.n_misses.zero()
        self.n_hits.zero()
        for term in range(estimate.n_terms()):
            flips = int_vector()
            for i in range(estimate.starts.ints[term], estimate.starts.ints[term + 1]):
                variable = estimate.changes.variable(estimate.members.ints[i])
                flips.push(self.model.changes.any_of(variable, self.random))
            if flips.size > 1:
                self.guess(flips, flips.size)
        return 0

    cdef int guess(self, Vector flips, Py_ssize_t kind) except -1:
        cdef bytes key = key_of(flips)
        if key not in self.guessed and len(self.guessed) < 2 * MOST_TERMS:
            self.guessed.add(key)
            (<list>self.waiting[kind]).append(flips)
        return 0
