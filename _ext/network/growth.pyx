"""Decision graphs while they grow. A leaf's strings are found again when needed, never stored."""

cimport cython
from libc.string cimport memset

from bism._ext.core.bits cimport count_ones, last_word_mask, words_for
from bism._ext.network.graphs cimport NONE, blank_graphs, route_merge, route_split
from bism._ext.popcount cimport active_body, ones_in


cdef extern from * nogil:
    """
    #include "popcount.h"
    BISM_WIDEN(follow_walk)
    """
    void follow_walk_wide(int body, void* walk)

cdef enum:
    STRETCH = 64  # words of strings that are routed together

ctypedef struct Walk:
    const Bud* buds
    const int* steps  # a bud and all its ancestors, each after its origins
    const word* columns
    word* flows
    word* masks
    int* sizes
    int test
    Py_ssize_t count, height, n_strings


cdef void follow_walk "follow_walk"(void* job) noexcept nogil:
    cdef Walk walk = (<Walk*>job)[0]
    cdef Py_ssize_t start = 0, width, k, w
    cdef int size
    cdef Node node
    cdef const word* column
    cdef word* mask
    cdef word* origin
    cdef word* flow
    while start < walk.height:
        width = min(walk.height - start, <Py_ssize_t>STRETCH)
        flow = walk.flows
        memset(flow, 0xFF, width * sizeof(word))
        if start + width == walk.height:
            flow[width - 1] = last_word_mask(walk.n_strings)
        for k in range(1, walk.count):
            node, flow = walk.buds[walk.steps[k]].node, flow + STRETCH
            origin = walk.flows + STRETCH * (walk.buds[node.origin].place - 1)
            if node.other == NONE:
                column = walk.columns + node.test * walk.height + start
                route_split(origin, column, node.side, width, flow)
            else:
                column = walk.flows + STRETCH * (walk.buds[node.other].place - 1)
                route_merge(origin, column, width, flow)
        column = walk.columns + walk.steps[0] * walk.height + start
        for k in range(2):
            route_split(flow, column, k, width, walk.masks + k * walk.height + start)
        for k in range(0 if walk.test == NONE else 2):
            mask, size = walk.masks + k * walk.height + start, 0
            column = walk.columns + walk.test * walk.height + start
            route_split(mask, column, 1, width, mask + 2 * walk.height)
            for w in range(width):
                mask[w] &= ~column[w]
            for w in range(width):
                size += count_ones(mask[2 * walk.height + w])
            walk.sizes[k] = size + (walk.sizes[k] if start else 0)
        start += width


@cython.final
cdef class Growth:
    def __cinit__(self, Workspace workspace not None, Population population not None):
        cdef int bit, ones
        self.workspace, self.population = workspace, population
        self.columns, self.height = population.columns(workspace), words_for(population.n_strings)
        self.newest = <int*>workspace.take(population.n_bits, sizeof(int))
        for bit in range(population.n_bits):
            self.newest[bit] = NONE
            ones = ones_in(self.columns + bit * self.height, self.height)
            self.add(bit, Node(NONE, NONE, NONE, 0, True, population.n_strings - ones, ones))

    cdef int add(self, int target, Node node) except -1 nogil:
        cdef int previous = self.newest[target]
        cdef int number = 0 if previous == NONE else self.buds[previous].number + 1
        if self.n_buds == self.capacity:
            self.capacity = max(2 * self.capacity, 3 * self.population.n_bits)
            with gil:
                self.buds = <Bud*>self.workspace.grow(self.buds, self.capacity, sizeof(Bud))
        if number == self.walk_capacity:
            self.walk_capacity = max(2 * number, 16)
            with gil:
                self.workspace.release(self.walk)
                self.workspace.release(self.flows)
                self.walk = <int*>self.workspace.take(2 * self.walk_capacity, sizeof(int))
                self.flows = <word*>self.workspace.take(self.walk_capacity, STRETCH * sizeof(word))
        cdef Bud* bud = <Bud*>memset(self.buds + self.n_buds, 0, sizeof(Bud))
        bud.node, bud.target, bud.number, bud.previous = node, target, number, previous
        self.newest[target] = self.n_buds
        self.n_buds += 1
        return self.newest[target]

    cdef void find_strings(self, int bud, int test, word* masks, int* sizes) noexcept nogil:
        cdef int* pending = self.walk + self.walk_capacity
        cdef Py_ssize_t depth = 1, count = 0, k
        cdef const Node* node
        pending[0] = bud
        while depth:
            node = &self.buds[pending[depth - 1]].node
            if node.origin != NONE and not self.buds[node.origin].place:
                pending[depth], depth = node.origin, depth + 1
            elif node.other != NONE and not self.buds[node.other].place:
                pending[depth], depth = node.other, depth + 1
            else:
                depth -= 1
                self.walk[count] = pending[depth]
                count += 1
                self.buds[pending[depth]].place = count
        cdef Walk walk
        walk.buds, walk.steps, walk.count = self.buds, self.walk, count
        walk.columns, walk.flows, walk.masks = self.columns, self.flows, masks
        walk.test, walk.sizes = test, sizes
        walk.height, walk.n_strings = self.height, self.population.n_strings
        follow_walk_wide(active_body(), &walk)
        for k in range(count):
            self.buds[self.walk[k]].place = 0

    cdef Graphs finish(self):
        """The graphs in their final form, but for their `order`."""
        cdef Graphs graphs = blank_graphs(self.workspace, self.population.n_bits, self.n_buds)
        cdef Py_ssize_t bit, k
        cdef Node node
        graphs.starts[0] = 0
        for bit in range(graphs.n_bits):
            graphs.starts[bit + 1] = graphs.starts[bit] + self.buds[self.newest[bit]].number + 1
        for k in range(self.n_buds):
            node = self.buds[k].node
            if node.origin != NONE:
                node.origin = self.buds[node.origin].number
            if node.other != NONE:
                node.other = self.buds[node.other].number
            graphs.nodes[graphs.starts[self.buds[k].target] + self.buds[k].number] = node
        return graphs
