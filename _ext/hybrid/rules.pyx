"""What is known of which points are allowed."""

cimport cython

from bism._ext.core.bits cimport flip_bit, get_bit
from bism._ext.core.variables cimport Subset


@cython.final
cdef class Rules:
    def __init__(self, Variables variables):
        self.variables = variables

    cdef bint allows(self, const word* string) noexcept:
        cdef Py_ssize_t k
        cdef Subset subset
        for k in range(self.variables.n_subsets):
            subset = self.variables.subset(k)
            if not subset.least <= self.variables.chosen(string, subset) <= subset.most:
                return False
        return True

    cdef bint mend(self, word* string, const word* base, Random random) except -1:
        cdef Py_ssize_t k, bit, size, length, tries
        cdef Subset subset
        for k in range(self.variables.n_subsets):
            subset, tries = self.variables.subset(k), 0
            size, length = self.variables.chosen(string, subset), subset.stop - subset.start
            while not subset.least <= size <= subset.most:
                bit, tries = self.variables.offset(subset.start) + random.below(length), tries + 1
                if get_bit(string, bit) == (size > subset.most) and (
                    base == NULL or tries > 8 * length or get_bit(base, bit) == get_bit(string, bit)
                ):
                    size += -1 if size > subset.most else 1
                    flip_bit(string, bit)
        return True
