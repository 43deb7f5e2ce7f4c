"""BISM's idea, applied level upon level: bits that always move together become one variable.

Random strings are climbed. Variables whose columns are then equal or complementary, where
simultaneity is at its maximum, are grouped. The next level draws each group's two patterns with
equal odds, however rare one was: that is what defeats hierarchical traps.
"""

cimport cython

from bism._ext.core.arithmetic cimport pow
from bism._ext.core.bits cimport count_ones, flip_bit, get_bit, word
from bism._ext.core.vector cimport Vector, counting, int_vector
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.part cimport LEADING, Job

cdef enum:
    FEWEST_CLIMBS = 8
    MOST_CLIMBS = 64  # a column is one word
    FIRST_TURN = 8  # passes' worth of strings, which a small budget spends better on the walk

cdef double SHRINKAGE = 0.6  # a level counts if it leaves at most this share of its variables
cdef double RISK = 0.01  # chance groupings allowed at the bottom; cheaper levels allow fewer
cdef double MOST_AGREEMENT = 0.85  # bits that never vary would make it 1


@cython.final
cdef class Climb(Job):
    """One pass over the variables in random order, keeping each flip that improves."""

    cdef Trial current
    cdef list variables
    cdef Vector untried
    cdef Py_ssize_t stage

    cdef Trial step(self, Trial outcome):
        cdef Hierarchy hierarchy = <Hierarchy>self.part
        if outcome is None:
            return self.current
        if self.stage != hierarchy.stage:
            return None
        if hierarchy.goal.compare(outcome, self.current) > 0:
            self.current = outcome
        if not self.untried.size:
            hierarchy.add(self.current)
            return None
        cdef Trial trial = self.current.blank()
        cdef Py_ssize_t chosen = hierarchy.commons.random.below(self.untried.size)
        flip_all(trial, self.variables[self.untried.pop_at(chosen)])
        return trial


@cython.final
cdef class Hierarchy(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        commons.findings.rounds = 0

    cdef double claim(self) noexcept:
        cdef Findings findings = self.commons.findings
        if self.commons.noisy or not findings.opened:
            return 0
        if self.variables is not None or findings.variables_group:
            return LEADING / ((1.0 + findings.rounds) * (1.0 + findings.rounds))
        if findings.rounds or findings.model_leads:
            return 0
        return LEADING if findings.proposed >= FIRST_TURN * self.commons.scale else 0

    cdef Job start(self):
        cdef Commons commons = self.commons
        cdef Climb climb = Climb()
        cdef Vector positions
        if self.variables is None:
            self.goal, self.height = commons.draw_goal(), 0
            self.begin([single(bit) for bit in range(commons.n_bits)], commons.random_trial())
        climb.stage, climb.variables = self.stage, self.doubtful
        climb.untried, climb.current = counting(len(self.doubtful)), self.pattern.blank()
        for positions in self.settled + self.doubtful:
            if commons.random.below(2):
                flip_all(climb.current, positions)
        return climb

    cdef int begin(self, list variables, Trial pattern) except -1:
        """Starts a level. None ends the round."""
        self.variables = self.doubtful = variables
        self.pattern, self.settled, self.climbed = pattern, [], []
        self.stage += 1
        self.height += 1
        self.commons.findings.rounds += variables is None
        return 0

    cdef int add(self, Trial trial) except -1:
        cdef Commons commons = self.commons
        cdef Py_ssize_t i
        cdef Vector positions
        if not self.settled:
            commons.add_seed(trial)
        self.climbed.append(trial)
        if len(self.climbed) < FEWEST_CLIMBS:
            return 0
        cdef list groups = self.regroup()
        cdef bint shrank = 1 < len(groups) <= SHRINKAGE * len(self.variables)
        cdef double by_chance = len(groups) ** 2 * pow(self.agreement, len(self.climbed))
        cdef double allowed = RISK * len(self.variables) / commons.n_bits
        if shrank and by_chance > allowed and len(self.climbed) < MOST_CLIMBS:
            self.narrow(groups)
            if self.doubtful:
                return 0
        groups = [joined(group) for group in groups]
        if self.height == 1:
            commons.findings.variables_group = shrank
            if shrank:
                commons.findings.blocks = [
                    sorted([positions.ints[i] for i in range(positions.size)])
                    for positions in groups
                ]
        return self.begin(groups if shrank else None, trial)

    cdef list regroup(self):
        """The variables, in lists that have moved together in every climb so far."""
        cdef Py_ssize_t i, ones, n = len(self.climbed)
        cdef dict by_column = {}
        cdef double disagreement = 0
        cdef Vector variable
        cdef word column
        for variable in self.variables:
            column = 0
            for i in range(n):
                column |= <word>get_bit((<Trial>self.climbed[i]).bits, variable.ints[0]) << i
            if column & 1:
                column ^= ~(<word>0) >> (64 - n)
            by_column.setdefault(column, []).append(variable)
            ones = count_ones(column)
            disagreement += 2.0 * ones * (n - ones) / (n * (n - 1))
        if n == FEWEST_CLIMBS:
            self.agreement = min(MOST_AGREEMENT, 1 - disagreement / len(self.variables))
        return list(by_column.values())

    cdef int narrow(self, list groups) except -1:
        """Stops climbing the groups that are too small to be two groups that agree by chance."""
        cdef Py_ssize_t smallest = min([len(group) for group in groups])
        cdef list doubtful = [
            variable for group in groups if len(group) >= 2 * smallest for variable in group
        ]
        # That guess may be why an earlier round fell short.
        if self.commons.findings.rounds % 2 or len(doubtful) > 0.9 * len(self.doubtful):
            return 0
        self.stage += not self.settled
        self.doubtful, self.pattern = doubtful, self.climbed[0]
        self.settled = [joined(group) for group in groups if len(group) < 2 * smallest]
        return 0


cdef Vector single(int position):
    cdef Vector positions = int_vector()
    positions.push(position)
    return positions


cdef Vector joined(list variables):
    cdef Vector variable, positions = int_vector()
    cdef Py_ssize_t i
    for variable in variables:
        for i in range(variable.size):
            positions.push(variable.ints[i])
    return positions


cdef void flip_all(Trial trial, Vector positions) noexcept:
    cdef Py_ssize_t i
    for i in range(positions.size):
        flip_bit(trial.bits, positions.ints[i])
