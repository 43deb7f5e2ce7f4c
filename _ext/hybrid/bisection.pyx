"""Finds which of several changes has an effect. Its user picks each split, and runs each test."""

from libc.string cimport memcpy

from bism._ext.core.vector cimport int_vector


cdef class Bisection:
    def __init__(self, Vector pool):
        self.pool, self.high = pool, pool.size

    cdef Vector between(self, Py_ssize_t start, Py_ssize_t stop):
        cdef Vector part = int_vector(stop - start)
        memcpy(part.ints, self.pool.ints + start, part.size * sizeof(int))
        return part
