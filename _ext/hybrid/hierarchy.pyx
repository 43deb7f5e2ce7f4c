"""BISM's idea, applied level upon level: variables that always move together become one.

Random strings are climbed. Variables whose values then determine each other, where simultaneity
is at its maximum, are grouped. The next level draws each group's patterns with equal odds,
however rare one was: that is what defeats hierarchical traps.
"""

cimport cython

from bism._ext.core.arithmetic cimport pow
from bism._ext.core.bits cimport mix
from bism._ext.core.vector cimport counting, int_vector, word_vector
from bism._ext.engine.trial cimport new_trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.part cimport LEADING, Job

cdef enum:
    FEWEST_CLIMBS = 8
    MOST_CLIMBS = 64
    FIRST_TURN = 8  # passes' worth of strings, which a small budget spends better on the walk

cdef double SHRINKAGE = 0.6  # a level counts if it leaves at most this share of its groups
cdef double RISK = 0.01  # chance groupings allowed at the bottom; cheaper levels allow fewer
cdef double MOST_AGREEMENT = 0.85  # variables that never vary would make it 1
cdef double FEWEST_LONERS = 0.15  # or joiners, as a share, that are worth setting apart
cdef double WORTH_NARROWING = 0.9  # the most of the groups that may stay in doubt


@cython.final
cdef class Group:
    cdef void write(self, Py_ssize_t pattern, word* string, Variables variables) noexcept:
        cdef word* values = self.patterns.words + pattern * self.members.size
        cdef Py_ssize_t i
        for i in range(self.members.size):
            variables.put(string, self.members.ints[i], values[i])


@cython.final
cdef class Climb(Job):
    """One pass over the groups' other patterns in random order, keeping each that improves."""

    cdef Trial current
    cdef list groups
    cdef Vector untried_groups, untried_patterns
    cdef Py_ssize_t stage

    cdef Trial step(self, Trial outcome):
        cdef Hierarchy hierarchy = <Hierarchy>self.part
        cdef Commons commons = hierarchy.commons
        if outcome is None:
            return self.current
        if self.stage != hierarchy.stage:
            return None
        if hierarchy.goal.compare(outcome, self.current) > 0:
            self.current = outcome
        if not self.untried_groups.size:
            hierarchy.add(self.current)
            return None
        cdef Trial trial = self.current.blank()
        cdef Py_ssize_t chosen = commons.random.below(self.untried_groups.size)
        cdef Group group = <Group>self.groups[self.untried_groups.pop_at(chosen)]
        group.write(self.untried_patterns.pop_at(chosen), trial.bits, commons.variables)
        commons.rules.mend(trial.bits, self.current.bits, commons.random)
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
        if (findings.stalled or self.patient) and not findings.was_patient:
            return LEADING
        if self.groups is not None or findings.variables_group:
            return LEADING / ((1.0 + findings.rounds) * (1.0 + findings.rounds))
        if findings.rounds or findings.model_leads:
            return 0
        return LEADING * (findings.nested or findings.proposed >= FIRST_TURN * self.commons.scale)

    cdef Job start(self):
        cdef Commons commons = self.commons
        cdef Climb climb = Climb()
        cdef Py_ssize_t i, drawn, pattern
        cdef Group group
        cdef Vector scope
        if self.groups is None:
            self.goal, self.height = commons.draw_goal(), 0
            self.patient |= commons.findings.stalled
            scope = counting(commons.variables.count) if self.scope is None else self.scope
            self.begin([self.single(scope.ints[i]) for i in range(scope.size)])
        climb.stage, climb.groups = self.stage, self.doubtful
        climb.untried_groups, climb.untried_patterns = int_vector(), int_vector()
        climb.current = new_trial(NULL, commons.n_bits)
        if self.scope is not None:
            climb.current = self.backdrop.blank()
        for i, group in enumerate(self.doubtful + self.settled):
            drawn = commons.random.below(group.n_patterns)
            group.write(drawn, climb.current.bits, commons.variables)
            for pattern in range(group.n_patterns if i < len(self.doubtful) else 0):
                if pattern != drawn:
                    climb.untried_groups.push(i)
                    climb.untried_patterns.push(pattern)
        commons.rules.mend(climb.current.bits, NULL, commons.random)
        return climb

    cdef int begin(self, list groups) except -1:
        """Starts a level. None ends the round."""
        self.groups = self.doubtful = groups
        self.settled, self.climbed = [], []
        if self.scope is not None:
            self.backdrop = self.goal.best_of(self.commons.front.members)
        self.stage += 1
        self.height += 1
        self.commons.findings.rounds += groups is None
        self.commons.findings.was_patient |= self.patient and groups is None
        return 0

    cdef int add(self, Trial trial) except -1:
        cdef Commons commons = self.commons
        cdef Py_ssize_t i
        cdef Group group
        if not self.settled:
            commons.add_seed(trial)
        self.climbed.append(trial)
        if len(self.climbed) < FEWEST_CLIMBS:
            return 0
        cdef list bundles = self.regroup()
        cdef list crowds = [bundle for bundle in bundles if len(bundle) > 1]
        cdef bint shrank = 1 < len(bundles) <= SHRINKAGE * len(self.groups)
        if self.patient:
            shrank = len(crowds) > 1 and (
                len(bundles) - len(crowds) < (1 - FEWEST_LONERS) * len(self.groups)
            )
        cdef double by_chance = len(bundles) ** 2 * pow(self.agreement, len(self.climbed))
        cdef double allowed = RISK * len(self.groups) / commons.variables.count
        if shrank and by_chance > allowed and len(self.climbed) < MOST_CLIMBS:
            self.narrow(bundles)
            if self.doubtful:
                return 0
        if shrank and (self.leave_loners(bundles) or self.patient):
            bundles = crowds
        cdef list groups = [self.joined(bundle) for bundle in bundles] if shrank else None
        if self.height == 1:
            commons.findings.variables_group = shrank
            if shrank and self.scope is None:
                commons.findings.blocks = [
                    sorted([group.members.ints[i] for i in range(group.members.size)])
                    for group in groups
                ]
        return self.begin(groups)

    cdef bint leave_loners(self, list bundles) except -1:
        """Leaves the variables that joined no group to the regression, if they are many.

        They would keep the next level from shrinking. Returns whether it did.
        """
        cdef Vector scope = int_vector()
        cdef Group group
        if self.height > 1 or self.scope is not None:
            return False
        for bundle in bundles:
            for group in bundle if len(bundle) > 1 else ():
                scope.push(group.members.ints[0])
        if not 0 < scope.size < (1 - FEWEST_LONERS) * self.commons.variables.count:
            return False
        self.scope = self.commons.findings.in_blocks = scope
        self.patient = True
        return True

    cdef list regroup(self):
        """The groups, in bundles that have moved together in every climb so far."""
        cdef Variables variables = self.commons.variables
        cdef Py_ssize_t i, first, n = len(self.climbed), agreeing = 0
        cdef word values[MOST_CLIMBS]
        cdef word column  # a hash of which climbs gave the group the same pattern
        cdef dict by_column = {}
        cdef Group group
        for group in self.groups:
            column = 0
            for i in range(n):
                values[i] = variables.get((<Trial>self.climbed[i]).bits, group.members.ints[0])
                first = 0
                while values[first] != values[i]:
                    first += 1
                column = mix(column + first + 1)
                for first in range(i if n == FEWEST_CLIMBS else 0):
                    agreeing += values[first] == values[i]
            by_column.setdefault(column, []).append(group)
        if n == FEWEST_CLIMBS:
            self.agreement = min(MOST_AGREEMENT, 2.0 * agreeing / (n * (n - 1) * len(self.groups)))
        return list(by_column.values())

    cdef int narrow(self, list bundles) except -1:
        """Stops climbing the bundles that are too small to be two that agree by chance."""
        cdef Py_ssize_t smallest = min([len(bundle) for bundle in bundles])
        cdef list doubtful = [
            group for bundle in bundles if len(bundle) >= 2 * smallest for group in bundle
        ]
        # That guess may be why an earlier round fell short.
        if self.commons.findings.rounds % 2 or len(doubtful) > WORTH_NARROWING * len(self.doubtful):
            return 0
        self.stage += not self.settled
        self.doubtful = doubtful
        self.settled = [self.joined(bundle) for bundle in bundles if len(bundle) < 2 * smallest]
        return 0

    cdef Group single(self, Py_ssize_t variable):
        cdef Group group = Group.__new__(Group)
        cdef Py_ssize_t level
        group.n_patterns = self.commons.variables.n_levels(variable)
        group.members, group.patterns = int_vector(), word_vector(group.n_patterns)
        group.members.push(variable)
        for level in range(group.n_patterns):
            group.patterns.words[level] = self.commons.variables.level_value(variable, level)
        return group

    cdef Group joined(self, list bundle):
        """One group, with the patterns that the climbs ended in, and another if that is one."""
        cdef Variables variables = self.commons.variables
        cdef Group part, group = Group.__new__(Group)
        cdef Py_ssize_t i, row = 0
        cdef Trial trial
        cdef dict examples = {}
        group.members = int_vector()
        for part in bundle:
            for i in range(part.members.size):
                group.members.push(part.members.ints[i])
        for trial in self.climbed:
            examples.setdefault(variables.get(trial.bits, group.members.ints[0]), trial)
        if len(examples) == 1:
            examples[None] = trial = trial.blank()
            for i in range(group.members.size):
                variables.vary(trial.bits, group.members.ints[i], self.commons.random)
        group.n_patterns = len(examples)
        group.patterns = word_vector(group.n_patterns * group.members.size)
        for trial in examples.values():
            for i in range(group.members.size):
                group.patterns.words[row + i] = variables.get(trial.bits, group.members.ints[i])
            row += group.members.size
        return group
