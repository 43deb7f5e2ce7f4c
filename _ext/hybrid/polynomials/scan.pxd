cimport cython
from libc.stdint cimport uint32_t

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.polynomials.design cimport Design
from bism._ext.hybrid.polynomials.terms cimport Term, Terms
from bism._ext.workspace cimport Workspace


@cython.final
cdef class Scan:
    cdef Terms terms
    cdef Design design
    cdef Vector planes
    cdef double deviation  # of the residuals as the planes hold them
    cdef Vector parents  # the terms to extend; a feature f alone is -1 - f
    cdef Py_ssize_t n_done, room
    cdef Vector scores, slopes, supports

    cdef int begin(self, const float* residuals, Py_ssize_t room) except -1
    cdef Py_ssize_t run(self, Py_ssize_t work, Workspace workspace) except -1
    cdef Term parent(self, Py_ssize_t index) noexcept
    cdef void write_masks(self, const Term* parent, word* masks) noexcept
    cdef void score(self, const word* masks, const uint32_t* counts, const uint32_t* shared,
                    Py_ssize_t stride, Py_ssize_t first) noexcept
    cdef void sort_variables(self, const Term* parent) noexcept
    cdef int pick(self, const Term* parent, Py_ssize_t first) except -1

    cdef inline bint is_done(self) noexcept:
        return self.n_done == self.parents.size
