"""hBOA's greedy learner (Pelikan): the best split or merge over all bits, until none gains.

Each leaf's best move waits in one heap. A move never comes to gain more, so it is only checked
when it reaches the top. The popcount kernel counts for the roots. A deeper leaf adds up its own
strings, or takes its sibling's from their parent's tallies if the sibling has fewer.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from bism._ext.network.acyclic cimport Edges
from bism._ext.core.bits cimport get_bit, mix, word
from bism._ext.network.graphs cimport NONE, Graphs, Node
from bism._ext.network.growth cimport Bud, Growth
from bism._ext.core.heap cimport Entry, pop, push
from bism._ext.core.interrupt cimport poll
from bism._ext.popcount cimport PANEL, Panels
from bism._ext.population cimport Population
from bism._ext.network.splits cimport KEPT, SCORE_UNIT, Scorer
from bism._ext.network.tally cimport tally_rows
from bism._ext.workspace cimport Workspace

cdef enum:
    WORK_PER_POLL = 1 << 22  # words
    KEEP_FROM = 64  # strings in a leaf; fewer are as quick to count again
    LONG_RECOUNT = 32  # strings for each bit, from which a recount dwarfs the tallies' memory
    STRINGS_PER_KEPT = 4  # so kept tallies take at most 2 bytes for each bit of the population


cdef inline void subtract(
    const int32_t* whole, const int32_t* part, Py_ssize_t count, int32_t* rest
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        rest[k] = whole[k] - part[k]


@cython.final
@cython.internal
cdef class Learner:
    cdef Workspace workspace
    cdef Population population
    cdef Growth growth
    cdef Scorer scorer
    cdef Edges edges
    cdef bint merges, logs_moves
    cdef list moves
    cdef Entry* heap  # the item is a bud for its split, or the bud's complement for its merge
    cdef Py_ssize_t heap_size, heap_room, work
    cdef word* masks  # four: by side of a split, then by the target bit's value
    cdef int32_t* tallies  # for the same four
    cdef void* spare_tallies  # a list, linked through their first bytes
    cdef Py_ssize_t n_tallies

    cdef int offer(self, int64_t gain, int target, int rival, int item) except -1 nogil:
        if self.heap_size == self.heap_room:
            self.heap_room = max(2 * self.heap_size, 2 * self.population.n_bits)
            with gil:
                self.heap = <Entry*>self.workspace.grow(self.heap, self.heap_room, sizeof(Entry))
        push(self.heap, self.heap_size, Entry(gain, self.scorer.tie(target, rival), item))
        self.heap_size += 1
        return 0

    cdef int keep_tallies(self, Bud* bud, const int32_t* tallies) except -1 nogil:
        cdef Py_ssize_t size = 2 * self.scorer.stride, count, k
        cdef int32_t* fresh
        if not self.spare_tallies:
            count = self.population.n_strings // STRINGS_PER_KEPT - self.n_tallies
            count = min(count, 8 + self.n_tallies // 4)
            if count <= 0:
                return 0
            with gil:
                fresh = <int32_t*>self.workspace.take(count * size, sizeof(int32_t))
            self.n_tallies += count
            for k in range(count):
                bud.tallies = fresh + k * size
                self.drop_tallies(bud)
        bud.tallies = <int32_t*>self.spare_tallies
        self.spare_tallies = (<void**>bud.tallies)[0]
        memcpy(bud.tallies, tallies, size * sizeof(int32_t))
        return 0

    cdef void drop_tallies(self, Bud* bud) noexcept nogil:
        if bud.tallies:
            (<void**>bud.tallies)[0] = self.spare_tallies
            self.spare_tallies, bud.tallies = bud.tallies, NULL

    cdef int offer_split(self, int leaf) except -1 nogil:
        cdef Bud* bud = self.growth.buds + leaf
        cdef int k = bud.next_split
        if k < bud.splits.count:
            return self.offer(bud.splits.gains[k], bud.target, bud.splits.tests[k], leaf)
        self.drop_tallies(bud)
        return 0

    cdef int rate_splits(self, int leaf, const int32_t* tallies) except -1 nogil:
        cdef Bud* bud = self.growth.buds + leaf
        cdef int zeros = bud.node.zeros, ones = bud.node.ones, a, b
        self.scorer.shortlist(
            bud.target, zeros, ones, tallies, self.edges.barred(bud.target), &bud.splits
        )
        self.work += self.scorer.stride
        bud.next_split = 0
        if bud.splits.count and not bud.tallies and zeros + ones >= KEEP_FROM:
            a, b = tallies[bud.splits.tests[0]], tallies[self.scorer.stride + bud.splits.tests[0]]
            # They spare the children a count, and the leaf one if its whole shortlist is barred.
            if (
                self.scorer.may_gain(a, b)
                or self.scorer.may_gain(zeros - a, ones - b)
                or (bud.splits.count == KEPT and zeros + ones >= LONG_RECOUNT * self.scorer.n_bits)
            ):
                self.keep_tallies(bud, tallies)
        return self.offer_split(leaf)

    cdef int rate_roots(self, n_threads) except -1:
        cdef Py_ssize_t height = self.growth.height, stride = self.scorer.stride
        cdef int n_bits = self.population.n_bits, bit = 0, count, k
        cdef int tile[PANEL]
        cdef Panels panels = Panels(self.workspace, n_bits, height, n_threads)
        cdef Py_ssize_t most = min(n_bits, <int>PANEL)
        cdef word* masks = <word*>self.workspace.take(most * height, sizeof(word))
        # With one row to spare, the tallies for 0 overwrite the row before, which has been used.
        cdef int32_t* counts = <int32_t*>self.workspace.take((most + 1) * stride, sizeof(int32_t))
        cdef int32_t* tallies
        with nogil:
            panels.load(self.growth.columns, NULL, n_bits)
        for k in range(n_bits):  # so that no position wins the ties of every population
            self.scorer.seed = mix(self.scorer.seed ^ self.growth.columns[k * height]) + 1
        while bit < n_bits:
            count = 0
            while bit < n_bits and count < PANEL:
                if self.is_open(bit):
                    memcpy(masks + count * height, self.growth.columns + bit * height, 8 * height)
                    tile[count], count = bit, count + 1
                bit += 1
            panels.count_threaded(masks, count, 0, n_bits, <uint32_t*>counts + stride)
            with nogil:
                for k in range(count):
                    tallies = counts + k * stride
                    subtract(<int32_t*>panels.ones, tallies + stride, stride, tallies)
                    self.rate_splits(tile[k], tallies)
        panels.release()
        self.workspace.release(masks)
        self.workspace.release(counts)
        return 0

    cdef inline bint is_open(self, int leaf) noexcept nogil:
        cdef const Node* node = &self.growth.buds[leaf].node
        return self.scorer.may_gain(node.zeros, node.ones)

    cdef int32_t* tally(self, int group, Py_ssize_t size) noexcept nogil:
        cdef int32_t* counts = self.tallies + group * self.scorer.stride
        tally_rows(self.population, self.masks + group * self.growth.height, counts)
        self.work += size * self.population.n_words
        return counts

    cdef int rate_anew(self, int leaf) except -1 nogil:
        cdef Bud* bud = self.growth.buds + leaf
        if bud.tallies:
            return self.rate_splits(leaf, bud.tallies)
        self.growth.find_strings(leaf, NONE, self.masks, NULL)
        self.tally(0, bud.node.zeros)
        self.tally(1, bud.node.ones)
        return self.rate_splits(leaf, self.tallies)

    cdef int split(self, int leaf, int test) except -1 nogil:
        cdef Py_ssize_t stride = self.scorer.stride
        cdef Bud parent = self.growth.buds[leaf]
        cdef int side, value, fewer, first = self.growth.n_buds
        cdef int sizes[2][2]
        self.edges.add(test, parent.target)
        self.growth.find_strings(leaf, test, self.masks, sizes[1])
        sizes[0][0], sizes[0][1] = parent.node.zeros - sizes[1][0], parent.node.ones - sizes[1][1]
        for side in range(2):
            self.growth.add(
                parent.target, Node(leaf, NONE, test, side, True, sizes[side][0], sizes[side][1])
            )
        for value in range(2):
            fewer = sizes[1][value] < sizes[0][value]
            if parent.tallies and self.is_open(first + 1 - fewer):
                subtract(
                    parent.tallies + value * stride,
                    self.tally(2 * fewer + value, sizes[fewer][value]),
                    stride,
                    self.tallies + (2 - 2 * fewer + value) * stride,
                )
            else:
                for side in range(2):
                    if self.is_open(first + side):
                        self.tally(2 * side + value, sizes[side][value])
        self.retire(leaf)
        for side in range(2):
            if self.is_open(first + side):
                self.rate_splits(first + side, self.tallies + 2 * side * stride)
            if self.merges:
                self.offer_merge(first + side)
        return 0

    cdef void retire(self, int leaf) noexcept nogil:
        self.growth.buds[leaf].node.is_leaf = False
        self.drop_tallies(self.growth.buds + leaf)

    cdef int offer_merge(self, int leaf) except -1 nogil:
        """Offers the best merge with an older leaf, so that every pair is covered once."""
        cdef Bud* bud = self.growth.buds + leaf
        cdef Node own = bud.node, node
        cdef int64_t base = self.scorer.score(own.zeros, own.ones) - self.scorer.penalty
        cdef int64_t best = 0, gain
        cdef int other = bud.previous
        while other != NONE:
            node = self.growth.buds[other].node
            if node.is_leaf:
                gain = self.scorer.score(own.zeros + node.zeros, own.ones + node.ones)
                gain -= base + self.scorer.score(node.zeros, node.ones)
                if gain > best:
                    best, bud.partner = gain, other
            other = self.growth.buds[other].previous
        self.work += bud.number
        return self.offer(best, bud.target, ~bud.partner, ~leaf) if best else 0

    cdef int merge(self, int leaf, int other) except -1 nogil:
        cdef Node a = self.growth.buds[leaf].node, b = self.growth.buds[other].node
        cdef int merged = self.growth.add(
            self.growth.buds[leaf].target,
            Node(leaf, other, NONE, 0, True, a.zeros + b.zeros, a.ones + b.ones),
        )
        self.retire(leaf)
        self.retire(other)
        if self.is_open(merged):
            self.rate_anew(merged)
        return self.offer_merge(merged)

    cdef int take_best_move(self) except -1 nogil:
        cdef Entry best = pop(self.heap, self.heap_size)
        cdef int leaf = max(best.item, ~best.item)
        cdef Bud* bud = self.growth.buds + leaf
        self.heap_size -= 1
        if not bud.node.is_leaf:
            return 0
        if best.item < 0:
            if not self.growth.buds[bud.partner].node.is_leaf:
                return self.offer_merge(leaf)
            self.log(best, self.growth.buds[bud.partner].number)
            return self.merge(leaf, bud.partner)
        cdef int test = bud.splits.tests[bud.next_split]
        if get_bit(self.edges.barred(bud.target), test):
            bud.next_split += 1
            return self.rate_anew(leaf) if bud.next_split == KEPT else self.offer_split(leaf)
        self.log(best, test)
        return self.split(leaf, test)

    cdef inline int log(self, Entry move, int argument) except -1 nogil:
        cdef Bud* bud = self.growth.buds + max(move.item, ~move.item)
        if self.logs_moves:
            with gil:
                kind, gain = "merge" if move.item < 0 else "split", move.key / <double>SCORE_UNIT
                self.moves.append((kind, bud.target, bud.number, argument, gain))
        return 0


def learn(
    Workspace workspace not None,
    Population population not None,
    bint merges,
    Py_ssize_t max_parents,
    penalty,
    word seed,
    n_threads,
    list moves=None,
):
    """The graphs. `moves` receives (kind, bit, leaf, tested bit or other leaf, gain) for each step.

    A bit's nodes are numbered in the order of their making.
    """
    cdef Learner learner = Learner.__new__(Learner)
    learner.workspace, learner.population, learner.merges = workspace, population, merges
    learner.moves, learner.logs_moves = moves, moves is not None
    learner.growth = Growth(workspace, population)
    learner.edges = Edges(workspace, population.n_bits, max_parents)
    learner.scorer = Scorer(workspace, population.n_strings, population.n_bits, penalty)
    learner.scorer.seed = mix(seed)
    learner.masks = <word*>workspace.take(4 * learner.growth.height, sizeof(word))
    learner.tallies = <int32_t*>workspace.take(4 * learner.scorer.stride, sizeof(int32_t))
    if max_parents:
        learner.rate_roots(n_threads)
    while learner.heap_size:
        poll()
        learner.work = 0
        with nogil:
            while learner.heap_size and learner.work < WORK_PER_POLL:
                learner.take_best_move()
                learner.work += 4 * learner.growth.height + population.n_words
    cdef Graphs graphs = learner.growth.finish()
    learner.edges.sort(workspace, graphs.order)
    return graphs
