cimport cython
from libc.stdint cimport uint32_t

from bism._ext.core.bits cimport word


cdef extern from "numpy/random/bitgen.h":
    ctypedef struct bitgen_t:
        void* state
        word (*next_uint64)(void* state) noexcept nogil
        uint32_t (*next_uint32)(void* state) noexcept nogil
        double (*next_double)(void* state) noexcept nogil


@cython.final
cdef class Random:
    cdef readonly object generator
    cdef bitgen_t* source

    cdef inline word bits(self) noexcept nogil:
        return self.source.next_uint64(self.source.state)

    cdef inline double uniform(self) noexcept nogil:
        return self.source.next_double(self.source.state)

    cdef inline Py_ssize_t below(self, Py_ssize_t bound) noexcept nogil:
        """An integer in [0, bound), for a bound under 2^32; biased by at most bound / 2^32."""
        return (<word>self.source.next_uint32(self.source.state) * <word>bound) >> 32

    cdef void fill(self, word* string, Py_ssize_t n_bits) noexcept nogil
    cdef void shuffle(self, int* items, Py_ssize_t count) noexcept nogil
    cdef Py_ssize_t heavy_tailed(self, Py_ssize_t most) noexcept nogil
