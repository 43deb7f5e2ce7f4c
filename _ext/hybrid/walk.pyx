"""Improves the best string by small moves: all that a budget of a few passes allows.

It climbs by single changes, then goes on with swaps and heavy-tailed mutations (Doerr and others'
fast GA). All lanes work on one string. A move that did well on an older version of it goes into
`hope`, from which the next moves start, and a merge tests all such moves together.
"""

cimport cython
from libc.math cimport fabs, isfinite

from bism._ext.core.bits cimport flip_bit, get_bit
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport int_vector
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings

cdef enum:
    FIRST_DRAWS = 14  # until then the usual window of 8 has not shown which to climb from
    DRAWS_PER_UNIFORM = 2
    FEWEST_TO_SHAKE = 4  # neutral variables
    MOVES_PER_SHAKE = 3
    MUTATIONS_PER_SWAP = 4
    LONGEST_SEARCH = 256  # draws for a bit of a given value
    ENOUGH_FOR_RANGES = 24  # strings, after which the objectives can be weighed
    ALONE = 256  # strings; no model repays its cost on a smaller budget
    NOISY_OPENING = 20  # passes' worth of strings in which it keeps its full claim under noise
    FEWEST_EARLY_GAINS = 8

# The climb has slowed down if, after the second count of passes, a pass adds less than a quarter to
# its gains by the first. A gain counts if it is a tenth of a typical change, and so no mere ripple.
cdef double EARLY_PASSES = 1.25, LATE_PASSES = 2, SLOWDOWN = 4, WORTH_COUNTING = 0.1
cdef double LEAST_CLAIM = 0.02, NOISY_CLAIM = 0.2
cdef double DRIFT = 0.1  # how much a neutral move ages what was measured, where a gain counts 1
cdef double FURTHER = 0.03, NEARER = 0.02  # `reach` after a repeat, and after a new string
cdef double NOISE_MEMORY = 10, SIGNAL_MEMORY = 100  # moves


@cython.final
cdef class Move(Job):
    cdef Trial step(self, Trial outcome):
        cdef Walk walk = <Walk>self.part
        if outcome is None:
            return self.trial
        walk.singles_out -= self.kind == SINGLE
        walk.hope.take_back(self.base)
        if self.kind == DRAW:
            walk.follow(outcome)
        elif self.kind == MERGE:
            walk.judge_merge(self.base, outcome)
        else:
            walk.judge_move(self, outcome)
            if self.kind == SHAKE or self.kind == BLAME:
                return self.blame(walk.plateau, walk.goal.compare(outcome, self.base) < 0)
        return None

    cdef Trial blame(self, Plateau plateau, bint harmed):
        """Halves a shake that did harm until one variable is left."""
        cdef Bisection suspects = self.suspects
        cdef Variables variables = self.part.commons.variables
        cdef Py_ssize_t i, variable
        if self.kind == BLAME:
            suspects.narrow(harmed)
        else:
            plateau.adapt(harmed)
            self.kind = BLAME
            if not harmed:
                return None
        if not plateau.holds_all(suspects.between(suspects.low, suspects.high)):
            return None  # another job has found one
        if suspects.ended():
            plateau.note(suspects.culprit(), False)
            return None
        suspects.middle = (suspects.low + suspects.high) // 2
        cdef Trial trial = self.base.blank()
        for i in range(suspects.low, suspects.middle):
            variable = suspects.pool.ints[i]
            variables.put(trial.bits, variable, variables.get(self.trial.bits, variable))
        return trial


@cython.final
cdef class Walk(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.goal, self.moved, self.hope = commons.first_objective, int_vector(), Hope()
        self.prospects = Prospects(commons.changes, commons.random)
        self.plateau = Plateau(commons.variables.count)
        commons.findings.opened = False

    cdef double claim(self) noexcept:
        if not self.commons.noisy:
            return LEAST_CLAIM + self.freshness(self.commons.scale)
        if self.commons.findings.proposed < NOISY_OPENING * self.commons.scale:
            return 1
        return NOISY_CLAIM

    cdef bint think(self) except -1:
        cdef Findings findings = self.commons.findings
        findings.opened |= self.peaked and findings.proposed >= ALONE
        findings.gains = self.gains
        return False

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        return self.follow(trial) if record and finder is not self else 0

    cdef int follow(self, Trial record) except -1:
        if record.failed():
            return 0
        if self.current is not None:
            if self.goal.compare(record, self.current) <= 0:
                return 0
            self.commons.variables.differing(record.bits, self.current.bits, self.moved)
            self.prospects.moved(self.moved.size, True)
        self.current, self.seeded = record, False
        return self.hope.rest_at(record)

    cdef int turn_to(self, Goal goal) except -1:
        self.goal, self.mutations, self.current = goal, 0, None
        self.prospects.forget()
        self.plateau = Plateau(self.commons.variables.count)
        return self.follow(goal.best_of(self.commons.front.members))

    cdef Job start(self):
        cdef Commons commons = self.commons
        cdef Move move = Move.__new__(Move)
        if self.current is None or (commons.findings.proposed < FIRST_DRAWS and not commons.seeds):
            move.kind, move.trial = DRAW, self.first_point()
            return move
        if commons.n_objectives > 1:
            if self.goal is commons.first_objective and self.spent >= ENOUGH_FOR_RANGES:
                self.turn_to(commons.even_goal())  # a small budget gains most in mid-front
            elif self.mutations >= commons.n_changes:
                self.turn_to(commons.draw_goal())
        cdef bint ahead = not self.hope.point.same_bits(self.current)
        move.base = self.hope.lend() if ahead else self.current
        # Under noise the merge also renews the current value, which was picked for being lucky.
        if (ahead or commons.noisy) and not self.merging:
            move.kind, move.trial, self.merging = MERGE, move.base.blank(), True
            commons.rules.mend(move.trial.bits, self.current.bits, commons.random)
            return move
        self.plan(move)
        return move

    cdef Trial first_point(self):
        """Half of them have their own density of ones, since good strings often have few."""
        cdef Commons commons = self.commons
        cdef Trial trial = commons.random_trial()
        cdef double density = commons.random.uniform()
        cdef Py_ssize_t i
        for i in range(commons.variables.count if self.spent % DRAWS_PER_UNIFORM else 0):
            if commons.variables.size(i) == 2:
                commons.variables.put(trial.bits, i, commons.random.uniform() < density)
        commons.rules.mend(trial.bits, NULL, commons.random)
        return trial

    cdef int plan(self, Move move) except -1:
        cdef Commons commons = self.commons
        cdef Py_ssize_t i, variable
        if (
            self.plateau.members.size >= FEWEST_TO_SHAKE and self.spent > commons.n_changes
            and not commons.random.below(MOVES_PER_SHAKE)
        ):
            move.kind, move.trial = SHAKE, move.base.blank()
            move.suspects = Bisection(self.plateau.draw(commons.random))
            for i in range(move.suspects.high):
                variable = move.suspects.pool.ints[i]
                commons.variables.vary(move.trial.bits, variable, commons.random)
            return commons.rules.mend(move.trial.bits, move.base.bits, commons.random)
        move.prospect = self.prospects.take(move.base.bits)
        if move.prospect >= 0:
            move.kind, move.trial = SINGLE, move.base.blank()
            self.prospects.make(move.prospect, move.trial.bits)
            self.singles_out += 1
            return self.make_room(move.base, move.trial)
        if not (self.singles_out or self.seeded):
            self.peaked = self.seeded = True
            commons.add_seed(self.current)
        self.mutations += 1
        if self.plateau.members.size and self.mutations % commons.scale < 1:
            self.prospects.moved(0, True)  # drift changes what single changes do
        if commons.n_objectives > 1:
            self.hope.take_back(move.base)
            move.base = commons.any_leader()
        move.kind, move.trial = MUTATION, move.base.blank()
        self.mutate(move.trial)
        return self.make_room(move.base, move.trial)

    cdef int mutate(self, Trial trial) except -1:
        """A swap of a 1 and a 0, or a few changes."""
        cdef Commons commons = self.commons
        cdef Trial base = trial.blank()
        cdef Py_ssize_t i, prospect, variable, count = 2
        cdef bint swap = commons.variables.binary and not commons.random.below(MUTATIONS_PER_SWAP)
        if not swap:
            count = 1 + commons.random.heavy_tailed(max(2, commons.variables.count // 4))
        for i in range(count + <Py_ssize_t>self.reach):
            prospect = self.cheap_prospect(base, i % 2 if swap else -1)
            variable = self.prospects.variable(prospect)
            if commons.variables.get(trial.bits, variable) == (
                commons.variables.get(base.bits, variable)
            ):
                self.prospects.make(prospect, trial.bits)
        return 0

    cdef Py_ssize_t cheap_prospect(self, Trial base, int value) noexcept:
        """The better of two random ones: flips of bits that hold `value`, or any for -1."""
        cdef Commons commons = self.commons
        cdef Py_ssize_t pair[2]
        cdef Py_ssize_t i, _attempt, count = self.prospects.order.size
        for i in range(2):
            for _attempt in range(min(count, LONGEST_SEARCH)):
                pair[i] = commons.random.below(count)
                if value < 0 or get_bit(base.bits, pair[i]) == value:
                    break
        cdef double loss = self.prospects.loss(pair[0], base.bits)
        return pair[self.prospects.loss(pair[1], base.bits) < loss]

    cdef int make_room(self, Trial base, Trial trial) except -1:
        """Adds the changes that the constraints seem to need."""
        cdef Commons commons = self.commons
        cdef Py_ssize_t i, first
        cdef bint constrained = base.n_outputs > base.n_objectives
        if constrained and commons.variables.binary and base.violation == 0:
            commons.variables.differing(base.bits, trial.bits, self.moved)
            first = self.moved.size
            commons.slopes.repair(base, self.moved, self.goal, commons.random)
            for i in range(first, self.moved.size):
                flip_bit(trial.bits, self.moved.ints[i])
        return commons.rules.mend(trial.bits, base.bits, commons.random)

    cdef int judge_move(self, Move move, Trial outcome) except -1:
        cdef Commons commons = self.commons
        cdef Variables variables = commons.variables
        cdef Trial base = move.base
        cdef int change = self.goal.compare(outcome, base)
        cdef int lead = self.goal.compare(outcome, self.current)
        if base.failed():  # its outputs could not be predicted
            return self.follow(outcome)
        variables.differing(base.bits, outcome.bits, self.moved)
        if variables.binary:
            commons.slopes.learn(base, outcome, self.moved)
        if commons.noisy and isfinite(outcome.fitness - base.fitness):
            commons.findings.signal += (
                fabs(outcome.fitness - base.fitness) - commons.findings.signal
            ) / SIGNAL_MEMORY
        if move.kind == SINGLE and self.moved.size:
            self.prospects.learn(move.prospect, base.bits, self.goal.gain(outcome, base))
            self.plateau.note(self.prospects.variable(move.prospect), not change)
        elif move.kind == MUTATION:
            self.reach += FURTHER if outcome.repeated else -NEARER
            self.reach = max(0, min(self.reach, variables.count))
        self.gains += self.goal.gain(outcome, base) > WORTH_COUNTING * self.prospects.typical
        self.time_the_climb()
        if commons.n_objectives > 1 and move.kind == MUTATION:
            return 0
        if lead > 0 and move.kind >= SHAKE:  # the other gains may not hold after so many changes
            self.hope.rest_at(outcome)
        elif change > 0 or (change == 0 and base is self.current):
            self.hope.add(base, outcome, self.moved, variables, lead > 0)
        if lead > 0 or (lead == 0 and outcome.same_bits(self.hope.point)):
            self.current = outcome
        self.prospects.moved(1 if change > 0 else DRIFT if not change else 0, lead > 0)
        self.seeded &= lead <= 0
        return 0

    cdef int judge_merge(self, Trial predicted, Trial outcome) except -1:
        cdef Findings findings = self.commons.findings
        cdef int lead = self.goal.compare(outcome, self.current)
        cdef bint repeat = outcome.n_objectives and outcome.same_bits(self.current)
        self.merging = False
        self.hope.correct(predicted, outcome)
        if repeat and self.commons.noisy and isfinite(outcome.fitness - self.current.fitness):
            findings.noise += (
                fabs(outcome.fitness - self.current.fitness) - findings.noise
            ) / NOISE_MEMORY
        if lead >= 0 or repeat:
            self.current = outcome
            self.prospects.moved(0, lead > 0 and not repeat)
        # If the moves clash, their worths still make each the next to be tried again.
        if not outcome.same_bits(predicted) or self.goal.compare(self.hope.point, self.current) < 0:
            self.hope.rest_at(self.current)
            self.prospects.moved(1, True)
        return 0

    cdef void time_the_climb(self) noexcept:
        cdef Py_ssize_t later_gains = self.gains - self.early_gains
        cdef double passes
        if self.spent < EARLY_PASSES * self.commons.n_changes:
            self.early_gains = self.gains
        elif self.spent > LATE_PASSES * self.commons.n_changes:
            passes = max(1, self.spent / self.commons.scale - EARLY_PASSES)
            self.peaked |= self.early_gains > max(
                FEWEST_EARLY_GAINS, SLOWDOWN * later_gains / passes
            )
