"""PAR (Aporntewan and Chongstitvatana, Figure 3) in O(l^2) time and O(l) memory.

Every acceptable subset is a node of the single-linkage tree. One pass over the lower triangle
builds that tree, and one pass over the rows, in the order of its leaves, tests its nodes.
"""

cimport cython
from libc.math cimport INFINITY, fabs, isfinite
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy

from bism._ext.core.forest cimport sets_of, singletons, top_of
from bism._ext.core.heap cimport Entry, pop, push
from bism._ext.core.interrupt cimport poll
from bism._ext.popcount cimport active_body


cdef extern from * nogil:
    """
    #include "popcount.h"
    BISM_WIDEN_512(scan_span)
    BISM_WIDEN_512(link_strip)
    """
    void scan_span_wide(int body, void* span)
    void link_strip_wide(int body, void* strip)

cdef enum:
    LANES = 32
    GROUP = 8  # new rows that are linked together; their values for a column fill a cache line
    STRIP = 256  # columns of a group that are read at once, to stay in the L1 cache

ctypedef struct Strip:
    double values[GROUP][STRIP]
    double* moved  # [i * GROUP + k]: the strongest link moved to between i and new row k
    int* joins
    double* levels
    int first, start, stop  # the group's first row, and the columns

ctypedef struct Span:
    const double* values
    Py_ssize_t count
    double low, high

ctypedef struct Node:  # the leaves come first, and a parent after its children
    int above  # an ancestor, with none between that may be acceptable; the root's is itself
    int start, size  # in the order of the leaves
    bint separate  # condition 2 has held in every row so far
    double h_min, h_max, l_min

ctypedef struct Ring:  # the columns that an ancestor adds
    int node
    double low, high


cdef class Rows:
    def __cinit__(self, Workspace workspace not None, Py_ssize_t capacity, *arguments):
        self.workspace, self.size = workspace, capacity
        self.bits = singletons(workspace, capacity)

    cdef int rearranged(self) except -1:
        return 0

    cdef int fetch(self, const int* rows, Py_ssize_t count, Py_ssize_t stop) except -1:
        return poll()

    cdef void read(self, int k, int row, int start, int stop, double* values) noexcept nogil:
        pass

    cdef void release(self) noexcept:
        pass


@cython.final
@cython.internal
cdef class StoredRows(Rows):
    cdef const double* cells

    cdef void read(self, int k, int row, int start, int stop, double* values) noexcept nogil:
        cdef const double* cells = self.cells + self.bits[row] * self.size
        cdef Py_ssize_t column
        for column in range(start, stop):
            values[column - start] = cells[self.bits[column]]


cdef inline void link(Strip* strip, int i, double* links) noexcept nogil:
    """Node i keeps its strongest link to a later node, which takes over the others."""
    cdef double level = strip.levels[i], best = level
    cdef double* taken
    cdef int k
    for k in range(GROUP):
        best = max(best, links[k])
    if best > level:
        k = 0
        while links[k] != best:
            k += 1
        taken = strip.moved + GROUP * strip.joins[i] + k
        taken[0] = max(taken[0], level)
        strip.joins[i], strip.levels[i] = strip.first + k, best
    taken = strip.moved + GROUP * strip.joins[i]
    for k in range(GROUP):
        taken[k] = max(taken[k], links[k])


cdef void link_strip "link_strip"(void* job) noexcept nogil:
    cdef Strip* strip = <Strip*>job
    cdef double links[GROUP]
    cdef double* moved
    cdef int i, k, start = strip.start, first = strip.first
    for i in range(start, strip.stop):
        moved = strip.moved + GROUP * i
        for k in range(GROUP):
            links[k] = max(moved[k], strip.values[k][i - start])
        for k in range(GROUP):
            moved[k] = -INFINITY
        if i >= first:  # links within the group are held at either end
            for k in range(GROUP):
                moved = strip.moved + GROUP * (first + k) + i - first
                links[k] = max(links[k], moved[0]) if first + k > i else -INFINITY
        link(strip, i, links)


cdef void link_group(Rows rows, Strip* strip, int place) noexcept nogil:
    """The group's first row is at `place` among those last fetched."""
    cdef int count = min(<int>GROUP, <int>rows.size - strip.first), k, column
    for k in range(count, GROUP):
        for column in range(STRIP):
            strip.values[k][column] = -INFINITY
    strip.stop = 0
    while strip.stop < strip.first + count:
        strip.start, strip.stop = strip.stop, min(strip.stop + STRIP, strip.first + count)
        for k in range(count):
            rows.read(place + k, strip.first + k, strip.start, strip.stop, strip.values[k])
        link_strip_wide(active_body(), strip)


cdef int link_rows(Rows rows, int* joins, double* levels) except -1:
    """A tree with the matrix's single-linkage clusters: i joins a later joins[i] at levels[i].

    This is Sibson's SLINK for several new rows at once, less its pass that tidies the pointers.
    """
    cdef int size = rows.size, first, count, k
    cdef int tile[TILE]
    cdef Strip strip
    strip.joins, strip.levels = joins, levels
    strip.moved = <double*>rows.workspace.take(size + GROUP, GROUP * sizeof(double))
    for k in range((size + GROUP) * GROUP):
        strip.moved[k] = -INFINITY
    for k in range(size):
        joins[k], levels[k] = k, -INFINITY
    for first in range(0, size, TILE):
        count = min(<int>TILE, size - first)
        for k in range(count):
            tile[k] = first + k
        rows.fetch(tile, count, first + count)
        with nogil:
            for k in range((count + GROUP - 1) // GROUP):
                strip.first = first + k * GROUP
                link_group(rows, &strip, k * GROUP)
    rows.workspace.release(strip.moved)
    return 0


cdef inline int64_t ordered(double value) noexcept nogil:
    cdef int64_t bits
    memcpy(&bits, &value, sizeof(bits))
    return bits ^ INT64_MAX if bits < 0 else bits


cdef Node* build_tree(Rows rows) except NULL:
    """The single-linkage tree of two or more rows."""
    cdef Workspace workspace = rows.workspace
    cdef int size = rows.size, root = 2 * size - 2, k, node, left, right
    cdef int* joins = <int*>workspace.take(size, sizeof(int))
    cdef double* levels = <double*>workspace.take(size, sizeof(double))
    link_rows(rows, joins, levels)
    cdef Node* nodes = <Node*>workspace.take(root + 1, sizeof(Node))
    cdef int* tops = singletons(workspace, root + 1)
    cdef Entry* heap = <Entry*>workspace.take(size, sizeof(Entry))
    for node in range(root + 1):
        nodes[node] = Node(root, 0, 1, size <= node < root, INFINITY, -INFINITY, INFINITY)
    for k in range(size - 1):
        push(heap, k, Entry(ordered(levels[k]), 0, k))
    for node in range(size, root + 1):
        k = pop(heap, root + 1 - node).item
        left, right = top_of(tops, k), top_of(tops, joins[k])
        tops[left] = tops[right] = nodes[left].above = nodes[right].above = node
        nodes[right].start = nodes[left].size
        nodes[node].size = nodes[left].size + nodes[right].size
    for node in range(root - 1, -1, -1):
        nodes[node].start += nodes[nodes[node].above].start
    workspace.release(joins)
    workspace.release(levels)
    workspace.release(tops)
    workspace.release(heap)
    return nodes


cdef void scan_span "scan_span"(void* job) noexcept nogil:
    """The extremes of whole groups of LANES values. Separate lanes let it be vectorized."""
    cdef Span* span = <Span*>job
    cdef double lows[LANES]
    cdef double highs[LANES]
    cdef Py_ssize_t group, lane
    for lane in range(LANES):
        lows[lane], highs[lane] = span.low, span.high
    for group in range(span.count // LANES):
        for lane in range(LANES):
            lows[lane] = min(lows[lane], span.values[group * LANES + lane])
            highs[lane] = max(highs[lane], span.values[group * LANES + lane])
    for lane in range(LANES):
        span.low, span.high = min(span.low, lows[lane]), max(span.high, highs[lane])


cdef inline void widen_ring(Ring* ring, const double* values, Py_ssize_t count) noexcept nogil:
    cdef Span span = Span(values, count, ring.low, ring.high)
    cdef Py_ssize_t i, done = 0
    if count >= 3 * LANES:
        scan_span_wide(active_body(), &span)
        done = count - count % LANES
    cdef double low = span.low, high = span.high
    for i in range(done, count):
        low, high = min(low, values[i]), max(high, values[i])
    ring.low, ring.high = low, high


cdef inline int candidate_above(Node* nodes, int node, int root) noexcept nogil:
    """The nearest ancestor that may yet be acceptable, or the root."""
    cdef int above = nodes[node].above
    while above != root and not nodes[above].separate:
        nodes[node].above = nodes[above].above
        node, above = above, nodes[above].above
    return above


cdef void test_row(
    Node* nodes, int leaf, int root, const double* values, Ring* rings
) noexcept nogil:
    """Tests condition 2 for one row in each of its ancestors, and notes its extremes there."""
    cdef int node = leaf, start = nodes[leaf].start, stop = start + 1, count = 0, k
    cdef double low = INFINITY, high = -INFINITY
    cdef Node* subset
    while node != root:
        node = candidate_above(nodes, node, root)
        subset = nodes + node
        rings[count] = Ring(node, low, -INFINITY)  # so `low` covers the inner rings too
        widen_ring(rings + count, values + subset.start, start - subset.start)
        widen_ring(rings + count, values + stop, subset.start + subset.size - stop)
        start, stop = subset.start, subset.start + subset.size
        low, high = rings[count].low, max(high, rings[count].high)
        count += 1
    cdef double outside = -INFINITY
    for k in range(count - 2, -1, -1):
        outside = max(outside, rings[k + 1].high)
        subset = nodes + rings[k].node
        subset.separate = rings[k].low > outside
        # Where that holds, the row's maximum lies inside the subset, and its minimum outside.
        subset.h_min, subset.h_max = min(subset.h_min, rings[k].low), max(subset.h_max, high)
        subset.l_min = min(subset.l_min, low)


cdef int test_nodes(Rows rows, Node* nodes) except -1:
    """Puts the rows in the order of the leaves, and reads those that lie in a candidate."""
    cdef Workspace workspace = rows.workspace
    cdef int size = rows.size, root = 2 * size - 2, row = 0, count, k
    cdef int tile[TILE]
    cdef int* leaves = <int*>workspace.take(2 * size, sizeof(int))
    cdef int* old_bits = <int*>memcpy(leaves + size, rows.bits, size * sizeof(int))
    cdef Ring* rings = <Ring*>workspace.take(size, sizeof(Ring))
    cdef double* values = <double*>workspace.take(size, sizeof(double))
    for k in range(size):
        leaves[nodes[k].start], rows.bits[nodes[k].start] = k, old_bits[k]
    rows.rearranged()
    while row < size:
        count = 0
        while row < size and count < TILE:
            tile[count] = row
            count += candidate_above(nodes, leaves[row], root) != root
            row += 1
        rows.fetch(tile, count, size)
        with nogil:
            for k in range(count):
                rows.read(k, tile[k], 0, size, values)
                test_row(nodes, leaves[tile[k]], root, values, rings)
    workspace.release(leaves)
    workspace.release(rings)
    workspace.release(values)
    return 0


cdef list partition_rows(Rows rows, Py_ssize_t n_bits, double alpha):
    """The blocks in order of their first bits. A bit that has no row stands alone."""
    cdef int* tops = singletons(rows.workspace, n_bits)
    cdef Node* nodes
    cdef Node subset
    cdef const int* bits
    cdef int node, k
    if rows.size > 2 and alpha > 0:
        nodes = build_tree(rows)
        test_nodes(rows, nodes)
        for node in range(2 * rows.size - 3, rows.size - 1, -1):
            subset, bits = nodes[node], rows.bits + nodes[node].start
            if (
                subset.separate
                and subset.h_max - subset.h_min < alpha * (subset.h_max - subset.l_min)
                and tops[bits[0]] != tops[bits[1]]  # or else a larger subset has taken it
            ):
                for k in range(subset.size):
                    tops[bits[k]] = bits[0]
        rows.workspace.release(nodes)
    rows.release()
    return sets_of(rows.workspace, tops, n_bits)


cdef Py_ssize_t side_of(const double[:, ::1] matrix) except -1:
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError("matrix must be square")
    return matrix.shape[0]


def least_symmetric_cell(const double[:, ::1] matrix not None):
    """Row, column and asymmetry: a share of the largest value, or inf if a cell is not finite."""
    cdef Py_ssize_t size = side_of(matrix), band, row, column, worst_row = 0, worst_column = 0
    cdef double gap, widest = 0, largest = 0
    for band in range(0, size, TILE):
        poll()
        for column in range(band + 1, size):
            for row in range(band, min(band + TILE, column)):
                gap = fabs(matrix[row, column] - matrix[column, row])
                largest = max(largest, fabs(matrix[row, column]))
                if not gap <= widest:
                    if not isfinite(gap):
                        return row, column, INFINITY
                    widest, worst_row, worst_column = gap, row, column
    return worst_row, worst_column, widest / max(largest, widest) if widest else 0.0


def partition_matrix(Workspace workspace, const double[:, ::1] matrix not None, double alpha):
    cdef StoredRows rows = StoredRows(workspace, side_of(matrix))
    rows.cells = &matrix[0, 0]
    return partition_rows(rows, rows.size, alpha)
