cimport cython

from bism._ext.core.bits cimport word
from bism._ext.workspace cimport Workspace

cdef enum:
    SPARE_WORDS = 3  # may be read past the last string, so that a row can be whole vectors


@cython.final
cdef class Population:
    cdef readonly Py_ssize_t n_strings, n_bits
    cdef Py_ssize_t n_words  # of one string
    cdef const word* rows  # string k starts at rows + k * n_words
    cdef object storage

    cdef int adopt(self, object packed, Py_ssize_t n_bits) except -1

    # The transpose, from the workspace: n_bits vectors of words_for(n_strings) words.
    cdef word* columns(self, Workspace workspace) except NULL


# Writes n_columns vectors of words_for(n_rows) words, from n_rows of words_for(n_columns).
cdef void transpose(
    const word* rows, Py_ssize_t n_rows, Py_ssize_t n_columns, word* columns
) noexcept nogil

cpdef Population as_population(
    object strings, str name, Workspace workspace, object n_bits=*, object max_bits=*
)
