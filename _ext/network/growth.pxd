cimport cython
from libc.stdint cimport int32_t

from bism._ext.core.bits cimport word
from bism._ext.network.graphs cimport Graphs, Node
from bism._ext.population cimport Population
from bism._ext.network.splits cimport Shortlist
from bism._ext.workspace cimport Workspace

ctypedef struct Bud:  # a node while the graphs grow; its `origin` and `other` index all buds
    Node node
    int target  # the bit whose graph it is in
    int number  # within that graph
    int previous  # the bud before it there
    int place  # in the walk under way, from 1
    int partner  # the leaf that it would best merge with
    int next_split
    Shortlist splits
    int32_t* tallies  # as in splits.pxd, if they are kept


# The decision graphs of a population while they grow. Bud i is the root of bit i.
@cython.final
cdef class Growth:
    cdef Workspace workspace
    cdef Population population
    cdef const word* columns
    cdef Py_ssize_t height  # words in a column
    cdef Bud* buds
    cdef Py_ssize_t n_buds, capacity
    cdef int* newest  # bud of each bit
    cdef int* walk
    cdef word* flows
    cdef Py_ssize_t walk_capacity

    # Adds a leaf, which moves `buds`, and returns its index.
    cdef int add(self, int target, Node node) except -1 nogil

    # Masks of the strings that reach a bud and whose target bit is 0, and of those where it is 1.
    # With a `test`, those are the two for side 0, two more follow for side 1, and `sizes` gets
    # the numbers of strings in these last two.
    cdef void find_strings(self, int bud, int test, word* masks, int* sizes) noexcept nogil

    cdef Graphs finish(self)
