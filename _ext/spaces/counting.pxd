cimport cython


@cython.final
cdef class Bit:
    cdef object number  # 0 or 1
    cdef object flag  # numpy's False or True
