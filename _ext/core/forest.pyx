"""Disjoint sets of bits, and the lists that users get for them."""

from sys import getsizeof

cdef Py_ssize_t SHARED_INTS = 257  # CPython allocates no object for an int below this
cdef Py_ssize_t LIST_BYTES = getsizeof([]), INT_BYTES = getsizeof(SHARED_INTS)


cdef int* singletons(Workspace workspace, Py_ssize_t count) except NULL:
    cdef int* tops = <int*>workspace.take(count, sizeof(int))
    cdef int item
    for item in range(count):
        tops[item] = item
    return tops


cdef list sets_of(Workspace workspace, int* tops, Py_ssize_t count):
    """No list grows after it is made, so their bytes are known."""
    cdef int* sizes = <int*>workspace.zeros(2 * count, sizeof(int))
    cdef int* places = sizes + count  # in the result, from 1
    cdef int item, top, n_sets = 0
    for item in range(count):
        top = top_of(tops, item)
        if not sizes[top]:
            n_sets += 1
            places[top] = n_sets
        sizes[top] += 1
    cdef list sets = [None] * n_sets, members
    for item in range(count):
        top = top_of(tops, item)
        if sets[places[top] - 1] is None:
            sets[places[top] - 1] = [None] * sizes[top]
            sizes[top] = 0
        members = sets[places[top] - 1]
        members[sizes[top]] = item
        sizes[top] += 1
    workspace.add_bytes(
        (n_sets + 1) * LIST_BYTES
        + (n_sets + count) * sizeof(void*)
        + max(0, count - SHARED_INTS) * INT_BYTES
    )
    return sets
