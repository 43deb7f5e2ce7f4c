"""The variables that seem not to matter at present.

A shake changes many of them at once, which crosses a plateau far faster than one at a time.
"""

cimport cython

from bism._ext.core.vector cimport int_vector

cdef double GROWTH = 1.25  # of a shake after a harmless one, so that about half are harmless


@cython.final
cdef class Plateau:
    def __init__(self, Py_ssize_t n_variables):
        self.members, self.places = int_vector(), int_vector(n_variables)

    cdef int note(self, Py_ssize_t variable, bint neutral) except -1:
        cdef Py_ssize_t place = self.places.ints[variable]
        if neutral and not place:
            self.members.push(variable)
            self.places.ints[variable] = self.members.size
        elif place and not neutral:
            self.places.ints[self.members.ints[self.members.size - 1]] = place
            self.places.ints[self.members.pop_at(place - 1)] = 0
        return 0

    cdef Vector draw(self, Random random):
        """The variables of a shake."""
        cdef Vector drawn = int_vector()
        cdef Py_ssize_t i, count = max(2, min(<Py_ssize_t>self.shake_size, self.members.size // 2))
        for i in range(count):
            drawn.push(self.members.ints[random.below(self.members.size)])
            self.note(drawn.ints[i], False)  # for the moment, so that it is drawn once
        for i in range(count):
            self.note(drawn.ints[i], True)
        return drawn

    cdef void adapt(self, bint harmed) noexcept:
        self.shake_size *= 1 / GROWTH if harmed else GROWTH
        self.shake_size = max(2, min(self.shake_size, self.members.size / 2.0))

    cdef bint holds_all(self, Vector variables) noexcept:
        cdef Py_ssize_t i
        for i in range(variables.size):
            if not self.places.ints[variables.ints[i]]:
                return False
        return True
