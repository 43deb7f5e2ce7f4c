cimport cython
from libc.stdint cimport uint32_t

from bism._ext.core.bits cimport word
from bism._ext.workspace cimport Workspace

cdef enum:
    PANEL = 32  # columns that are stored and counted together


cdef inline Py_ssize_t whole_panels(Py_ssize_t n_columns) noexcept nogil:
    return (n_columns + PANEL - 1) & -PANEL


cdef int active_body() noexcept nogil

# Hamming distances from `string` to rows[chosen[k]], or to rows[k] if `chosen` is NULL.
# For many strings against the same rows, `Panels` is several times faster.
cdef void hamming_distances(
    const word* string,
    const word* rows,
    Py_ssize_t n_words,
    const int* chosen,
    Py_ssize_t count,
    uint32_t* distances,
) noexcept nogil

cdef uint32_t ones_in(const word* vector, Py_ssize_t n_words) noexcept nogil


# Panels(workspace, capacity, n_words, n_threads=1): bit vectors laid out for the popcount kernel.
# They are called columns, but may be whole strings: the Hamming distance from a mask to column c
# is ones_in(mask) + ones[c] - 2 * counts[c]. They can be used until the workspace closes.
@cython.final
cdef class Panels:
    cdef Workspace workspace
    cdef word* data
    cdef uint32_t* ones  # of each column
    cdef Py_ssize_t capacity, n_columns, n_words, n_threads
    cdef Py_ssize_t stride  # whole_panels(capacity): the length of a row of `counts`

    # Column c becomes vectors[chosen[c]], or vectors[c] if `chosen` is NULL.
    cdef void load(self, const word* vectors, const int* chosen, Py_ssize_t count) noexcept nogil

    # counts[m * stride + c] becomes the ones in masks[m] & column c, for start <= c < stop.
    # The range is widened to whole panels. Fastest with 32 or more masks.
    cdef void count(
        self,
        const word* masks,
        Py_ssize_t n_masks,
        Py_ssize_t start,
        Py_ssize_t stop,
        uint32_t* counts,
    ) noexcept nogil

    # The same for a caller with the GIL: releases it, polls, and uses threads on a large job.
    cdef int count_threaded(
        self,
        const word* masks,
        Py_ssize_t n_masks,
        Py_ssize_t start,
        Py_ssize_t stop,
        uint32_t* counts,
    ) except -1

    cdef void release(self) noexcept
