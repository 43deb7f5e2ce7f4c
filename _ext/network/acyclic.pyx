"""The edges of a growing network, and which others would close a cycle or pass the limit."""

cimport cython

from bism._ext.core.bits cimport get_bit, lowest_one, set_bit, words_for
from bism._ext.popcount cimport ones_in


cdef inline void extend_sets(
    word* sets, Py_ssize_t n_words, const word* owners, const word* additions, word* places
) noexcept nogil:
    """Where the owners are many, the additions are mostly few, so their empty words are skipped."""
    cdef Py_ssize_t n_places = 0, group, k
    cdef word left
    cdef word* extended
    for k in range(n_words):
        places[n_places] = k
        n_places += additions[k] != 0
    for group in range(n_words):
        left = owners[group]
        while left:
            extended = sets + (64 * group + lowest_one(left)) * n_words
            if 4 * n_places > n_words:
                for k in range(n_words):
                    extended[k] |= additions[k]
            else:
                for k in range(n_places):
                    extended[places[k]] |= additions[places[k]]
            left &= left - 1


@cython.final
cdef class Edges:
    def __cinit__(self, Workspace workspace not None, int n_bits, Py_ssize_t max_parents):
        cdef Py_ssize_t n_words = words_for(n_bits), bit
        self.n_bits, self.n_words, self.max_parents = n_bits, n_words, max_parents
        self.ancestors = <word*>workspace.zeros(n_bits, n_words * sizeof(word))
        self.descendants = <word*>workspace.zeros(n_bits, n_words * sizeof(word))
        self.scratch = <word*>workspace.take(3 * n_words, sizeof(word))
        if max_parents < n_bits - 1:
            self.parents = <word*>workspace.zeros(n_bits, n_words * sizeof(word))
        for bit in range(n_bits):
            set_bit(self.ancestors + bit * n_words, bit)
            set_bit(self.descendants + bit * n_words, bit)

    cdef const word* barred(self, Py_ssize_t child) noexcept nogil:
        cdef Py_ssize_t start = child * self.n_words, w
        if not self.parents or ones_in(self.parents + start, self.n_words) < self.max_parents:
            return self.descendants + start
        for w in range(self.n_words):
            self.scratch[w] = ~self.parents[start + w]
        return self.scratch

    cdef void add(self, Py_ssize_t parent, Py_ssize_t child) noexcept nogil:
        cdef Py_ssize_t n_words = self.n_words, w
        cdef word* above = self.scratch
        cdef word* below = self.scratch + n_words
        if self.parents:
            set_bit(self.parents + child * n_words, parent)
        if get_bit(self.descendants + parent * n_words, child):
            return
        # Every new path leads from a bit in `above` to one in `below`.
        for w in range(n_words):
            above[w] = self.ancestors[parent * n_words + w] & ~self.ancestors[child * n_words + w]
            below[w] = (
                self.descendants[child * n_words + w] & ~self.descendants[parent * n_words + w]
            )
        extend_sets(self.descendants, n_words, above, below, below + n_words)
        extend_sets(self.ancestors, n_words, below, above, below + n_words)

    cdef int sort(self, Workspace workspace, int32_t* order) except -1:
        """A counting sort: a bit has more ancestors than any of its parents."""
        cdef int* places = <int*>workspace.zeros(2 * self.n_bits + 1, sizeof(int))
        cdef int* ranks = places + self.n_bits + 1
        cdef int bit
        for bit in range(self.n_bits):
            ranks[bit] = ones_in(self.ancestors + bit * self.n_words, self.n_words) - 1
            places[ranks[bit] + 1] += 1
        for bit in range(self.n_bits):
            places[bit + 1] += places[bit]
        for bit in range(self.n_bits):
            order[places[ranks[bit]]] = bit
            places[ranks[bit]] += 1
        workspace.release(places)
        return 0
