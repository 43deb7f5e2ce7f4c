cimport cython

ctypedef struct Block:
    void* allocation
    Py_ssize_t n_bytes
    Block* older
    Block* newer


# with Workspace(kind) as workspace: counts what it hands out, frees it at the end, and reports.
@cython.final
cdef class Workspace:
    cdef readonly str kind
    cdef readonly Py_ssize_t bytes_allocated, peak_bytes
    cdef Py_ssize_t live_bytes
    cdef Block* newest
    cdef object started

    # Room for `count` items, aligned to 64 bytes. It lasts until `release` or the block's end.
    cdef void* take(self, Py_ssize_t count, Py_ssize_t item_size) except NULL
    cdef void* zeros(self, Py_ssize_t count, Py_ssize_t item_size) except NULL
    cdef void* grow(self, void* memory, Py_ssize_t count, Py_ssize_t item_size) except NULL
    cdef void release(self, void* memory) noexcept

    cpdef object array(self, object shape, object dtype)
    cpdef void add_bytes(self, Py_ssize_t n_bytes) noexcept
