"""What is known of which points are allowed: the subsets' sizes, and the cheap constraints.

It only steers. The engine still screens every string, so a wrong rule costs time, never truth.
"""

cimport cython

from bism._ext.core.variables cimport Subset
from bism._ext.hybrid.constraints.rows cimport BUILT_IN

cdef enum:
    MOST_SURVEYED = 20000  # variables; a sweep takes time in proportion to their square
    TIGHTNESS_MEMORY = 64  # strings
    STEPS_TO_MEND = 12
    STEPS_TO_DRAW = 20  # for each variable


@cython.final
cdef class Rules:
    def __init__(self, Variables variables, Random random):
        self.variables, self.random = variables, random
        if variables.n_subsets:
            self.open()

    cdef int open(self) except -1:
        cdef Py_ssize_t i, k
        cdef Subset subset
        self.rows = Rows(self.variables)
        self.mender = Mender(self.rows, self.random)
        for k in range(self.variables.n_subsets):
            subset = self.variables.subset(k)
            if subset.least or subset.most < subset.stop - subset.start:
                for i in range(subset.start, subset.stop):
                    self.rows.put(self.rows.slots.of(i, 1), 1)
                self.rows.close(subset.least, subset.most, BUILT_IN)
        return 0

    cdef bint allows(self, const word* string) noexcept:
        if not self.bind():
            return True
        self.rows.go_to(string)
        return not self.rows.broken.size

    cdef bint allows_change(self, const word* string, Py_ssize_t variable, word value) except -1:
        """Of a string that is allowed."""
        cdef double own
        self.rows.go_to(string)
        return self.rows.relief(variable, value, NULL, &own) >= 0

    cdef bint mend(self, word* string, const word* base, Random random) except -1:
        return self.mend_by(string, base, None)

    cdef bint mend_by(self, word* string, const word* base, Vector appeal) except -1:
        return not self.bind() or self.mender.mend(string, base, STEPS_TO_MEND, appeal)

    cdef bint draw(self, word* string) except -1:
        self.variables.draw(string, self.random)
        return not self.bind() or self.mender.mend(
            string, NULL, STEPS_TO_DRAW * self.variables.count, None
        )

    cdef int see(self, Trial trial) except -1:
        if not trial.n_cheap or trial.repeated or self.variables.count > MOST_SURVEYED:
            return 0
        cdef bint rejected = not trial.n_objectives and not trial.failed()
        self.rejecting += (rejected - self.rejecting) / TIGHTNESS_MEMORY
        if self.survey is None:
            if not rejected:
                return 0
            if self.rows is None:
                self.open()
            self.survey = Survey(self.mender, self.random)
        return self.survey.see(trial, rejected)

    cdef Trial next_probe(self):
        return None if self.survey is None else self.survey.next_probe()

    cdef int take(self, Trial probe) except -1:
        return self.survey.take(probe)

    cdef int gauge(self, Trial leader, word key) except -1:
        """Tries one change of the leader, picked by a string's fingerprint."""
        cdef Py_ssize_t variable = key % <word>self.variables.count
        cdef word size = self.variables.size(variable)
        cdef word value = self.variables.get(leader.bits, variable) + 1
        value = (value + (key >> 32) % (size - (size > 1))) % size
        forbidden = not self.allows_change(leader.bits, variable, value)
        self.forbidding += (forbidden - self.forbidding) / TIGHTNESS_MEMORY
        return 0
