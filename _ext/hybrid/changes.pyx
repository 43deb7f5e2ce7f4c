"""Numbers the ways to change a base point: one for each variable and each other level of it."""

cimport cython
from libc.string cimport memset

from bism._ext.core.bits cimport flip_bit, set_bit, words_for
from bism._ext.core.vector cimport int_vector, word_vector


@cython.final
cdef class Changes:
    """The base's own value stands for the level nearest to it."""

    def __init__(self, Variables variables, Trial base):
        cdef Py_ssize_t i, level, own
        self.variables, self.base = variables, base
        self.firsts, self.owners, self.values = int_vector(1), int_vector(), word_vector()
        for i in range(0 if variables.binary else variables.count):
            own = variables.nearest_level(i, variables.get(base.bits, i))
            for level in range(variables.n_levels(i)):
                if level != own:
                    self.owners.push(i)
                    self.values.resize(self.owners.size)
                    self.values.words[self.owners.size - 1] = variables.level_value(i, level)
            self.firsts.push(self.owners.size)
        self.count = self.first(variables.count)

    cdef void make(self, word* string, Py_ssize_t change) noexcept:
        """In a string that has the base's value there."""
        if self.variables.binary:
            flip_bit(string, change)
        else:
            self.variables.put(string, self.owners.ints[change], self.values.words[change])

    cdef Trial made(self, Vector changes):
        """The base with these changes, each to another variable."""
        cdef Trial trial = self.base.blank()
        cdef Py_ssize_t i
        for i in range(changes.size):
            self.make(trial.bits, changes.ints[i])
        return trial

    cdef Py_ssize_t to_level(self, Py_ssize_t variable, Py_ssize_t level) noexcept:
        """The change, or UNCHANGED for the base's level."""
        cdef word value = self.variables.get(self.base.bits, variable)
        cdef Py_ssize_t own = self.variables.nearest_level(variable, value)
        return UNCHANGED if level == own else self.first(variable) + level - (level > own)

    cdef Py_ssize_t held(self, const word* string, Py_ssize_t variable) noexcept:
        """The string's change of that variable, or UNCHANGED or OFF_GRID."""
        cdef word value = self.variables.get(string, variable)
        if value == self.variables.get(self.base.bits, variable):
            return UNCHANGED
        if self.variables.binary:
            return variable
        cdef Py_ssize_t change = self.to_level(
            variable, self.variables.nearest_level(variable, value)
        )
        return change if change >= 0 and self.values.words[change] == value else OFF_GRID

    cdef bint read(self, const word* string, word* marks) noexcept:
        """Marks the string's changes, a bit for each. Returns false if a value is OFF_GRID."""
        cdef Py_ssize_t i, change
        if self.variables.binary:
            for i in range(self.variables.n_words):
                marks[i] = string[i] ^ self.base.bits[i]
            return True
        memset(marks, 0, 8 * words_for(self.count))
        for i in range(self.variables.count):
            change = self.held(string, i)
            if change == OFF_GRID:
                return False
            if change != UNCHANGED:
                set_bit(marks, change)
        return True

    cdef Py_ssize_t any_of(self, Py_ssize_t variable, Random random) noexcept:
        cdef Py_ssize_t first = self.first(variable), count = self.first(variable + 1) - first
        return first + (random.below(count) if count > 1 else 0)
