from bism._ext.core.vector cimport Vector

cdef enum:
    N_WARPS = 6


cdef double warp(Vector values, Py_ssize_t kind, double* targets) except? -1
