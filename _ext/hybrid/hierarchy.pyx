"""BISM's idea, applied level upon level: bits that always move together become one variable.

Random strings are climbed. Variables whose columns are then equal or complementary, where
simultaneity is at its maximum, are grouped. The next level draws each group's two patterns with
equal odds, however rare one was: that is what defeats hierarchical traps.
"""

cimport cython
from libc.math cimport pow

from bism._ext.bits cimport count_ones, get_bit, word
from bism._ext.hybrid.climb cimport Climb, flip_group, new_climb
from bism._ext.hybrid.part cimport Commons, Job
from bism._ext.vector cimport Vector, int_vector
from bism._ext.workspace cimport Workspace

cdef enum:
    FEWEST_CLIMBS = 8
    MOST_CLIMBS = 64  # a column is one word

cdef double SHRINKAGE = 0.6  # a level counts if it leaves at most this share of its variables
cdef double RISK = 0.25  # chance groupings allowed at the bottom; cheaper levels allow fewer


@cython.final
cdef class Ascent(Job):
    cdef Climb climb
    cdef Trial first
    cdef Py_ssize_t stage

    cdef Trial step(self, Trial outcome):
        cdef Hierarchy hierarchy = <Hierarchy>self.part
        if outcome is None:
            return self.first
        if self.stage != hierarchy.stage:
            return None
        cdef Trial trial = self.climb.step(outcome)
        if trial is None:
            hierarchy.add(self.climb.current)
        return trial


@cython.final
cdef class Hierarchy(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.climbed = []

    cdef Job start(self):
        cdef Commons commons = self.commons
        cdef Ascent job = Ascent()
        cdef Vector group
        if self.goal is None:
            self.goal = commons.draw_goal()
        job.stage = self.stage
        job.climb = new_climb(self.goal, commons.random, self.groups, commons.n_bits, False)
        if self.groups is None:
            job.first = commons.random_trial()
        else:
            job.first = self.pattern.blank()
            for group in self.groups:
                if commons.random.below(2):
                    flip_group(job.first, group)
        return job

    cdef int begin(self, list groups, Trial pattern) except -1:
        """Starts a level, or with None a new round from the bottom."""
        self.groups, self.pattern, self.climbed = groups, pattern, []
        self.stage += 1
        if groups is None:
            self.goal = None
            self.rounds += 1
        return 0

    cdef int add(self, Trial trial) except -1:
        cdef Commons commons = self.commons
        cdef Py_ssize_t i, n_variables = commons.n_bits if self.groups is None else len(self.groups)
        cdef double false_merges
        cdef Vector group
        commons.add_seed(trial)
        self.climbed.append(trial)
        if len(self.climbed) < FEWEST_CLIMBS:
            return 0
        cdef list groups = self.regroup(&false_merges)
        cdef bint shrank = 1 < len(groups) <= SHRINKAGE * n_variables
        cdef double allowed = RISK * n_variables / commons.n_bits / (1 + self.rounds)
        if shrank and false_merges > allowed and len(self.climbed) < MOST_CLIMBS:
            return 0
        if self.groups is None:
            self.bits_group = shrank
            if shrank:
                commons.blocks = [
                    sorted([group.ints[i] for i in range(group.size)]) for group in groups
                ]
        return self.begin(groups if shrank else None, trial)

    cdef list regroup(self, double* false_merges):
        """The groups so far, and how many pairs in them are expected to agree by chance alone."""
        cdef Py_ssize_t i, variable, position, ones, n = len(self.climbed), varying = 0
        cdef Py_ssize_t n_variables = self.commons.n_bits
        cdef dict by_column = {}
        cdef double agreement = 0
        cdef Vector group, members
        cdef word column
        if self.groups is not None:
            n_variables = len(self.groups)
        for variable in range(n_variables):
            if self.groups is None:
                members = int_vector()
                members.push(variable)
            else:
                members = self.groups[variable]
            position, column = members.ints[0], 0
            for i in range(n):
                column |= <word>get_bit((<Trial>self.climbed[i]).bits, position) << i
            if column & 1:
                column ^= ~(<word>0) >> (64 - n)
            group = by_column.get(column)
            if group is None:
                group = by_column[column] = int_vector()
                ones = count_ones(column)
                if ones:
                    varying += 1
                    agreement += 1 - 2.0 * ones * (n - ones) / (n * (n - 1))
            for i in range(members.size):
                group.push(members.ints[i])
        false_merges[0] = len(by_column) ** 2 * pow(agreement / max(1, varying), n)
        return list(by_column.values())
