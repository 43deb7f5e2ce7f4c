cimport cython
from libc.stdint cimport int32_t

from bism._ext.core.bits cimport word
from bism._ext.workspace cimport Workspace

cdef enum:
    NONE = -1
    SPAN = 16  # words of strings that are routed through a graph together

# A node of a bit's decision graph. It is the root, one side of a split, or a merge of two nodes.
ctypedef struct Node:
    int32_t origin, other  # earlier nodes of the same graph; only a merge has an `other`
    int32_t test, side  # after a split, the strings whose bit `test` equals `side`
    int32_t is_leaf
    int32_t zeros, ones  # of the graph's own bit


cdef inline void route_split(
    const word* origin, const word* column, int side, Py_ssize_t width, word* flow
) noexcept nogil:
    """A flow is the mask of the strings that reach a node."""
    cdef Py_ssize_t w
    for w in range(width):
        flow[w] = origin[w] & (column[w] ^ (<word>side - 1))


cdef inline void route_merge(
    const word* origin, const word* other, Py_ssize_t width, word* flow
) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(width):
        flow[w] = origin[w] | other[w]


# The decision graphs of all bits, in one immutable bytes object of int32: `starts`, `order`, nodes.
@cython.final
cdef class Graphs:
    cdef readonly Py_ssize_t n_bits
    cdef readonly bytes table
    cdef int32_t* starts  # bit i has the nodes from starts[i] to starts[i + 1]
    cdef int32_t* order  # the bits, each after its parents
    cdef Node* nodes

    cdef void adopt(self, Py_ssize_t n_bits, bytes table) noexcept


cdef Graphs blank_graphs(Workspace workspace, Py_ssize_t n_bits, Py_ssize_t n_nodes)
