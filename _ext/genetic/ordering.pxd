from bism._ext.core.random cimport Random
from bism._ext.workspace cimport Workspace


# 0 to count - 1, shuffled unless `random` is None.
cdef int* numbered(Py_ssize_t count, Random random, Workspace workspace) except NULL

# Both sorts are stable and ascending, by keys[item], so no order depends on the CPU.
cdef int sort_by_value(
    int* items, Py_ssize_t count, const double* keys, Workspace workspace
) except -1
cdef int sort_by_class(
    int* items, Py_ssize_t count, const int* keys, Workspace workspace
) except -1

# Refuses a negative number, which `sort_by_class` could not take.
cdef int check_classes(const int* keys, Py_ssize_t count) except -1
