cimport cython

from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.polynomials.polynomial cimport Polynomial

cdef enum:
    MOST_TERMS = 200000  # of a polynomial
    SWEPT = 0  # the kind of a pair that nothing suggested


@cython.final
cdef class Guesses:
    cdef Polynomial model
    cdef Random random
    cdef list waiting  # by kind: at SIBLINGS, and else by size
    cdef set guessed
    cdef Vector n_hits, n_misses  # by kind
    cdef Py_ssize_t pairs_swept
    cdef bint advised

    cdef Vector take(self, int* kind, bint each_pair)
    cdef int add_around(self, Vector term) except -1
    cdef int take_advice(self, Polynomial estimate) except -1
    cdef int guess(self, Vector flips, Py_ssize_t kind) except -1
