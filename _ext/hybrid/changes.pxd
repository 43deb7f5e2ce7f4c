cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Changes:
    cdef Variables variables
    cdef Trial base
    cdef Py_ssize_t count
    cdef Vector firsts, owners, values  # empty for bits, where change c flips bit c

    cdef void make(self, word* string, Py_ssize_t change) noexcept
    cdef Trial made(self, Vector changes)
    cdef Py_ssize_t to_level(self, Py_ssize_t variable, Py_ssize_t level) noexcept
    cdef Py_ssize_t held(self, const word* string, Py_ssize_t variable) noexcept
    cdef bint read(self, const word* string, word* marks) noexcept
    cdef Py_ssize_t any_of(self, Py_ssize_t variable, Random random) noexcept

    cdef inline Py_ssize_t first(self, Py_ssize_t variable) noexcept:
        """The variable's changes go from here up to `first(variable + 1)`."""
        return variable if self.variables.binary else self.firsts.ints[variable]

    cdef inline Py_ssize_t level(self, const word* string, Py_ssize_t variable) noexcept:
        cdef word value = self.variables.get(string, variable)
        return value if self.variables.binary else self.variables.nearest_level(variable, value)

    cdef inline Py_ssize_t other_level(self, const word* string, Py_ssize_t change) noexcept:
        """The same numbers serve any string: the change to its own level leads to the last."""
        cdef Py_ssize_t variable = self.variable(change), level = change - self.first(variable)
        if level != self.level(string, variable):
            return level
        return self.first(variable + 1) - self.first(variable)

    cdef inline void vary(self, word* string, Py_ssize_t change) noexcept:
        """Moves any string to that `other_level`."""
        cdef Py_ssize_t variable = self.variable(change), level = self.other_level(string, change)
        self.variables.put(string, variable, self.variables.level_value(variable, level))

    cdef inline Py_ssize_t variable(self, Py_ssize_t change) noexcept:
        return change if self.variables.binary else self.owners.ints[change]


cdef enum:
    UNCHANGED = -1
    OFF_GRID = -2  # a value between two levels
