from bism._ext.workspace cimport Workspace

cdef enum:
    TILE = 32  # rows that are fetched together


# A symmetric matrix that is read a few rows at a time, and so need not be stored.
cdef class Rows:
    cdef Workspace workspace
    cdef Py_ssize_t size
    cdef int* bits  # the bit that each row, and each column, stands for
    cdef double* values  # the row last read

    cdef int rearranged(self) except -1  # called after `bits` has changed
    cdef int fetch(self, const int* rows, Py_ssize_t count, Py_ssize_t stop) except -1

    # Fills values[:stop] with `row`, which was the k-th of those last fetched.
    cdef void read(self, Py_ssize_t k, Py_ssize_t row, Py_ssize_t stop) noexcept nogil

    cdef void release(self) noexcept


cdef list partition_rows(Rows rows, Py_ssize_t n_bits, double alpha)
