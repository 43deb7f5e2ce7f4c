# A binary heap in the caller's array, with the largest key on top.

from libc.stdint cimport int64_t, uint32_t

ctypedef struct Entry:
    int64_t key
    uint32_t tie  # decides between equal keys
    int item


cdef inline bint outranks(Entry a, Entry b) noexcept nogil:
    return (a.key > b.key) | ((a.key == b.key) & (a.tie > b.tie))


cdef inline void push(Entry* heap, Py_ssize_t size, Entry entry) noexcept nogil:
    """Adds to a heap of `size` entries."""
    while size and outranks(entry, heap[(size - 1) >> 1]):
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = entry


cdef inline Entry pop(Entry* heap, Py_ssize_t size) noexcept nogil:
    """Takes the top from a heap of `size` entries."""
    cdef Entry top = heap[0]
    cdef Py_ssize_t hole = 0, child = 1
    size -= 1
    while child < size:
        child += (child + 1 < size) & outranks(heap[child + 1], heap[child])
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    push(heap, hole, heap[size])
    return top
