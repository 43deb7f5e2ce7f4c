from bism._ext.core.vector cimport Vector

cdef enum:
    USUAL = 0
    STRAIGHT = 1
    N_WARPS = 5


cdef double warp(Vector values, Py_ssize_t kind, double* targets) except? -1
