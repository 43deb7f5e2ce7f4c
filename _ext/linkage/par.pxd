from bism._ext.workspace cimport Workspace

cdef enum:
    TILE = 32  # rows that are fetched together


# A symmetric matrix that is read a few rows at a time, and so need not be stored.
cdef class Rows:
    cdef Workspace workspace
    cdef Py_ssize_t size
    cdef int* bits  # the bit that each row, and each column, stands for

    cdef int rearranged(self) except -1  # called after `bits` has changed
    cdef int fetch(self, const int* rows, Py_ssize_t count, Py_ssize_t stop) except -1

    # `values` gets columns `start` to `stop` of `row`, which was the k-th of those last fetched.
    cdef void read(self, int k, int row, int start, int stop, double* values) noexcept nogil

    cdef void release(self) noexcept


cdef list partition_rows(Rows rows, Py_ssize_t n_bits, double alpha)
