# Disjoint sets: tops[i] leads toward the item that stands for i's set.

from bism._ext.workspace cimport Workspace


cdef inline int top_of(int* tops, int item) noexcept nogil:
    while tops[item] != item:
        tops[item] = tops[tops[item]]
        item = tops[item]
    return item


cdef int* singletons(Workspace workspace, Py_ssize_t count) except NULL

# The sets as sorted lists, in order of their first items.
cdef list sets_of(Workspace workspace, int* tops, Py_ssize_t count)
