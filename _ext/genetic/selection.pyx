# cython: auto_pickle=False
"""Choosing parents by tournament, and survivors by Winston's rank-space method."""

cimport cython
from libc.stdint cimport uint32_t

from bism._ext.core.bits cimport word
from bism._ext.core.interrupt cimport poll
from bism._ext.genetic.ordering cimport check_classes, numbered, sort_by_class, sort_by_value
from bism._ext.popcount cimport Panels, ones_in
from bism._ext.core.random cimport Random
from bism._ext.workspace cimport Workspace

from numpy import intc

cdef enum:
    MASKS = 32  # survivors whose distances are held at once


def tournament(
    const int[::1] standings not None, Random random not None, Workspace workspace not None
):
    """As many winners of binary tournaments as there are strings. Each string plays twice."""
    cdef Py_ssize_t count = standings.shape[0], i
    cdef int* first = numbered(count, random, workspace)
    cdef int* second = numbered(count, random, workspace)
    cdef int a, b
    chosen = workspace.array(count, intc)
    cdef int[::1] winners = chosen
    for i in range(count):
        a = first[2 * i] if 2 * i < count else second[2 * i - count]
        b = first[2 * i + 1] if 2 * i + 1 < count else second[2 * i + 1 - count]
        winners[i] = a if standings[a] <= standings[b] else b
    return chosen


@cython.final
@cython.internal
cdef class Candidates:
    """The strings not yet chosen, fittest first, and how close each is to the chosen ones."""

    cdef Workspace workspace
    cdef Panels panels
    cdef const word* strings
    cdef Py_ssize_t count, n_words
    cdef int* indices
    cdef double* closeness
    cdef double* by_distance  # what one survivor adds to a closeness
    cdef word* masks
    cdef uint32_t* shared

    def __cinit__(
        self,
        const word[:, ::1] strings not None,
        const int[::1] standings not None,
        Random random not None,
        Workspace workspace not None,
        Py_ssize_t n_threads,
    ):
        cdef Py_ssize_t distance
        self.workspace, self.strings = workspace, &strings[0, 0]
        self.count, self.n_words = strings.shape[0], strings.shape[1]
        self.indices = numbered(self.count, random, workspace)
        sort_by_class(self.indices, self.count, &standings[0], workspace)
        self.closeness = <double*>workspace.zeros(self.count, sizeof(double))
        self.by_distance = <double*>workspace.take(64 * self.n_words + 1, sizeof(double))
        for distance in range(64 * self.n_words + 1):
            self.by_distance[distance] = 1 / (<double>distance * distance + 1e-6)
        self.panels = Panels(workspace, self.count, self.n_words, n_threads)
        self.masks = <word*>workspace.take(MASKS * self.n_words, sizeof(word))
        self.shared = <uint32_t*>workspace.take(MASKS * self.panels.stride, sizeof(uint32_t))

    cdef void drop_taken(self) noexcept:
        cdef Py_ssize_t i, kept = 0
        for i in range(self.count):
            self.indices[kept], self.closeness[kept] = self.indices[i], self.closeness[i]
            kept += self.indices[i] >= 0
        self.count = kept

    cdef int add_survivors(self, const int* survivors, Py_ssize_t n_survivors) except -1:
        cdef Py_ssize_t n_masks, m, w
        self.panels.load(self.strings, self.indices, self.count)
        while n_survivors:
            n_masks = min(n_survivors, MASKS)
            for m in range(n_masks):
                for w in range(self.n_words):
                    self.masks[m * self.n_words + w] = self.strings[survivors[m] * self.n_words + w]
            self.panels.count_threaded(self.masks, n_masks, 0, self.count, self.shared)
            with nogil:
                for m in range(n_masks):
                    self.add_closeness(m)
            survivors += n_masks
            n_survivors -= n_masks
        return 0

    cdef void add_closeness(self, Py_ssize_t mask) noexcept nogil:
        cdef const uint32_t* shared = self.shared + mask * self.panels.stride
        cdef const uint32_t* ones = self.panels.ones
        cdef const double* by_distance = self.by_distance
        cdef double* closeness = self.closeness
        cdef uint32_t own = ones_in(self.masks + mask * self.n_words, self.n_words)
        cdef Py_ssize_t i
        for i in range(self.count):
            closeness[i] += by_distance[own + ones[i] - 2 * shared[i]]

    cdef int take(self, int* survivors, Py_ssize_t count, double p, Random random) except -1:
        """Ranks the candidates once, and picks `count` of them."""
        cdef int* ranked = numbered(self.count, None, self.workspace)
        cdef int* rank_sums = <int*>self.workspace.take(self.count, sizeof(int))
        cdef Py_ssize_t i, pick
        sort_by_value(ranked, self.count, self.closeness, self.workspace)
        for i in range(self.count):
            rank_sums[ranked[i]] = ranked[i] + i  # a candidate's place is its rank by fitness
        sort_by_class(ranked, self.count, rank_sums, self.workspace)
        for i in range(count):
            pick = i
            while p < 1 and pick < self.count - 1 and random.uniform() >= p:
                pick += 1
                if not pick & 0xFFF:
                    poll()
            survivors[i] = self.indices[ranked[pick]]
            self.indices[ranked[pick]] = -1
            while pick > i:  # those passed over stay at the head of the list
                ranked[pick] = ranked[pick - 1]
                pick -= 1
        self.workspace.release(ranked)
        self.workspace.release(rank_sums)
        self.drop_taken()
        return 0


def rank_space(
    const word[:, ::1] strings not None,
    const int[::1] standings not None,
    Py_ssize_t count,
    Py_ssize_t batch,
    double p,
    Random random not None,
    Workspace workspace not None,
    Py_ssize_t n_threads=1,
):
    """The indices of `count` survivors: the fittest, then `batch` at a time by the sum of their
    ranks in fitness and in distance from those chosen. A pick accepts each with probability p.

    O(k^2) distances, in O(k) memory.
    """
    if standings.shape[0] != strings.shape[0] or not 1 <= count <= strings.shape[0]:
        raise ValueError("each string needs a standing, and 1 to all of them must survive")
    if batch < 1 or n_threads < 1 or not strings.shape[1]:
        raise ValueError("batch, n_threads and the strings' length must be positive")
    check_classes(&standings[0], standings.shape[0])
    cdef Candidates candidates = Candidates(strings, standings, random, workspace, n_threads)
    chosen = workspace.array(count, intc)
    cdef int[::1] survivors = chosen
    cdef Py_ssize_t n_chosen = 1, n_new = 1
    survivors[0], candidates.indices[0] = candidates.indices[0], -1
    candidates.drop_taken()
    while n_chosen < count:
        candidates.add_survivors(&survivors[n_chosen - n_new], n_new)
        n_new = min(batch, count - n_chosen)
        candidates.take(&survivors[n_chosen], n_new, p, random)
        n_chosen += n_new
    return chosen
