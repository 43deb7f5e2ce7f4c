"""Takes apart a constraint that totals many faults, by finding the pairs that clash.

Two variables clash at a value if giving it to both costs more margin than giving it to each. That
finds the edges behind a count of conflicts, the groups behind a summed one-hot rule, and values
that must all differ. Each clique of clashes becomes a row: at most one of these.
"""

cimport cython
from libc.math cimport INFINITY, fabs

from bism._ext.core.bits cimport word
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport int_vector
from bism._ext.hybrid.constraints.cliques cimport cliques_of
from bism._ext.hybrid.constraints.forms cimport CLASHES
from bism._ext.hybrid.constraints.rows cimport Rows
from bism._ext.hybrid.constraints.sweep cimport probe_of

cdef double NOISE = 1e-6  # of the margins compared


@cython.final
cdef class Clashes:
    """The first two samples of `forms` have every variable at its first value and at its last."""

    def __init__(self, Forms forms, Vector wanted):
        cdef Variables variables = forms.rows.variables
        cdef Vector support, read = int_vector(variables.count)
        cdef Py_ssize_t i, j
        cdef double ones_lead = 0
        self.forms, self.wanted, self.items = forms, wanted, int_vector()
        for i in range(wanted.size):
            support = forms.supports[wanted.ints[i]]
            for j in range(support.size):
                read.ints[support.ints[j]] = True
            ones_lead += (<Trial>forms.samples[1]).margins.reals[wanted.ints[i]]
            ones_lead -= (<Trial>forms.samples[0]).margins.reals[wanted.ints[i]]
        for i in range(variables.count):
            if read.ints[i] and variables.subset_index(i) < 0 and not forms.rows.slots.is_wide(i):
                self.items.push(i)
                self.last_value = max(self.last_value, <Py_ssize_t>variables.size(i) - 1)
        if self.last_value == 1:  # of two values, the one that clashes is that with more faults
            self.value = self.last_value = ones_lead <= 0
        self.first = self.second = -1

    cdef double n_probes(self) noexcept:
        return (self.last_value - self.value + 1.0) * self.items.size * (self.items.size + 1) / 2

    cdef Trial next_probe(self):
        """For each value: a base without it, then each item alone and with each earlier one."""
        cdef Variables variables = self.forms.rows.variables
        cdef Py_ssize_t i
        cdef Trial probe
        while self.base is not None:
            self.second += 1
            if self.second >= self.first:
                self.first, self.second = self.first + 1, -1
            if self.first == self.items.size:
                for i in range(self.wanted.size):
                    self.conclude(i)
                self.base, self.value = None, self.value + 1
            elif self.has_value(self.first) and (self.second < 0 or self.has_value(self.second)):
                probe = probe_of(self.base)
                variables.put(probe.bits, self.items.ints[self.first], self.value)
                if self.second >= 0:
                    variables.put(probe.bits, self.items.ints[self.second], self.value)
                return probe
        if self.value > self.last_value:
            return None
        self.first = self.second = -1
        self.singles = [None] * self.items.size
        self.pairs = [int_vector() for _ in range(self.wanted.size)]
        probe = probe_of(self.forms.samples[0])
        for i in range(self.items.size):
            variables.put(probe.bits, self.items.ints[i], self.value == 0)
        return probe

    cdef bint has_value(self, Py_ssize_t item) noexcept:
        return <word>self.value < self.forms.rows.variables.size(self.items.ints[item])

    cdef int take(self, Trial probe) except -1:
        cdef Py_ssize_t i, k
        cdef double neither, apart
        if self.first < 0:
            self.base = probe
        elif self.second < 0:
            self.singles[self.first] = probe
        for i in range(self.wanted.size if self.second >= 0 else 0):
            k = self.wanted.ints[i]
            neither = self.base.margins.reals[k]
            apart = (<Trial>self.singles[self.first]).margins.reals[k] - neither
            apart += (<Trial>self.singles[self.second]).margins.reals[k]
            if probe.margins.reals[k] < apart - NOISE * (fabs(apart) + fabs(neither)):
                (<Vector>self.pairs[i]).push(self.first)
                (<Vector>self.pairs[i]).push(self.second)
        return 0

    cdef int conclude(self, Py_ssize_t place) except -1:
        cdef Rows rows = self.forms.rows
        cdef Py_ssize_t i, constraint = self.wanted.ints[place]
        cdef list cliques = cliques_of(self.pairs[place], self.items.size)
        cdef Vector clique
        if cliques and self.forms.forms.ints[constraint] != CLASHES:
            self.forms.adopt(constraint, CLASHES)
        cdef double least = 1 if self.each_needs_one(constraint, cliques) else -INFINITY
        for clique in cliques:
            for i in range(clique.size):
                rows.put(rows.slots.of(self.items.ints[clique.ints[i]], self.value), 1)
            rows.close(least, 1, constraint)
        return 0

    cdef bint each_needs_one(self, Py_ssize_t constraint, list cliques) except -1:
        """Whether the base's faults are its empty cliques, so that an item ends those it is in."""
        cdef Vector clique, memberships = int_vector(self.items.size)
        cdef double eased, faults = -self.base.margins.reals[constraint]
        cdef Py_ssize_t i
        for clique in cliques:
            for i in range(clique.size):
                memberships.ints[clique.ints[i]] += 1
        for i in range(self.items.size):
            if memberships.ints[i]:
                eased = (<Trial>self.singles[i]).margins.reals[constraint] + faults
                if fabs(eased - faults * memberships.ints[i] / len(cliques)) > NOISE * faults:
                    return False
        return faults > 0
