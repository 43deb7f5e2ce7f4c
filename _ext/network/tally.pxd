from libc.stdint cimport int32_t

from bism._ext.core.bits cimport word
from bism._ext.population cimport Population


# counts[c] becomes the ones in column c among the strings in `mask`, for whole panels of columns.
cdef void tally_rows(Population population, const word* mask, int32_t* counts) noexcept nogil
