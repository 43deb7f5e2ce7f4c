"""A learned network as the kernels read it: one decision graph for each bit."""

cimport cython
from cpython.bytes cimport PyBytes_AsString, PyBytes_FromStringAndSize

from bism._ext.core.forest cimport sets_of, singletons, top_of


cdef inline Py_ssize_t table_size(Py_ssize_t n_bits, Py_ssize_t n_nodes) noexcept:
    return (2 * n_bits + 1) * sizeof(int32_t) + n_nodes * sizeof(Node)


@cython.final
cdef class Graphs:
    """Made by the learner, or restored from the `table` of another."""

    def __cinit__(self, Py_ssize_t n_bits, bytes table):
        if table is not None:
            if not 0 < n_bits <= len(table) // table_size(1, 0):
                raise ValueError("table is too short for a network")
            self.adopt(n_bits, table)
            if not is_sound(self):
                raise ValueError("table is not that of a network")

    cdef void adopt(self, Py_ssize_t n_bits, bytes table) noexcept:
        self.n_bits, self.table = n_bits, table
        self.starts = <int32_t*>PyBytes_AsString(table)
        self.order = self.starts + n_bits + 1
        self.nodes = <Node*>(self.order + n_bits)

    def __reduce__(self):
        return Graphs, (self.n_bits, self.table)

    def parents(self):
        cdef Py_ssize_t bit, k
        cdef list parents = []
        for bit in range(self.n_bits):
            tests = {self.nodes[k].test for k in range(self.starts[bit], self.starts[bit + 1])}
            parents.append(sorted(tests - {NONE}))
        return parents

    def leaves(self):
        cdef Py_ssize_t bit, k
        return [
            [
                (self.nodes[k].zeros, self.nodes[k].ones)
                for k in range(self.starts[bit], self.starts[bit + 1])
                if self.nodes[k].is_leaf
            ]
            for bit in range(self.n_bits)
        ]

    def components(self):
        cdef Workspace workspace = Workspace("components")
        cdef int* tops = singletons(workspace, self.n_bits)
        cdef int bit, k, top
        for bit in range(self.n_bits):
            for k in range(self.starts[bit], self.starts[bit + 1]):
                if self.nodes[k].test != NONE:
                    top = top_of(tops, self.nodes[k].test)
                    tops[top_of(tops, bit)] = top
        return sets_of(workspace, tops, self.n_bits)


cdef bint is_sound(Graphs graphs) except -1:
    """Whether every index in the table is in range."""
    cdef Py_ssize_t n_bits = graphs.n_bits, bit, k
    cdef Node node
    if graphs.starts[0] or len(graphs.table) != table_size(n_bits, graphs.starts[n_bits]):
        return False
    for bit in range(n_bits):
        if not graphs.starts[bit] < graphs.starts[bit + 1] <= graphs.starts[n_bits]:
            return False
        for k in range(1, graphs.starts[bit + 1] - graphs.starts[bit]):
            node = graphs.nodes[graphs.starts[bit] + k]
            if not (0 <= node.origin < k and NONE <= node.other < k and NONE <= node.test < n_bits):
                return False
            if (node.other == NONE) == (node.test == NONE):
                return False
        if graphs.nodes[graphs.starts[bit]].test != NONE:
            return False
    return sorted([graphs.order[bit] for bit in range(n_bits)]) == list(range(n_bits))


cdef Graphs blank_graphs(Workspace workspace, Py_ssize_t n_bits, Py_ssize_t n_nodes):
    cdef Graphs graphs = Graphs.__new__(Graphs, n_bits, None)
    graphs.adopt(n_bits, PyBytes_FromStringAndSize(NULL, table_size(n_bits, n_nodes)))
    workspace.add_bytes(len(graphs.table))
    return graphs
