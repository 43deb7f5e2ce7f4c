"""Improves the best string by small moves: all that a budget of a few times n_bits allows.

It climbs by passes of single flips, then goes on with swaps and heavy-tailed mutations (Doerr
and others' fast GA). All lanes work on one string. A move that did well on an older version of it
goes into `hope`, and one evaluation tests all such moves together.
"""

cimport cython
from libc.math cimport fabs, isfinite

from bism._ext.core.bits cimport flip_bit, get_bit
from bism._ext.core.vector cimport int_vector
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.hunt cimport flipped

cdef enum:
    UNTESTED, NEUTRAL, HARMFUL
    FEWEST_TO_SHAKE = 4  # neutral bits
    ENOUGH_FOR_RANGES = 24  # strings
    ALONE = 256  # strings; no model repays its cost on a smaller budget
    NOISY_OPENING = 20  # passes' worth of strings in which it keeps its full claim under noise

cdef double LEAST_CLAIM = 0.02, NOISY_CLAIM = 0.2


@cython.final
cdef class Move(Job):
    cdef Trial step(self, Trial outcome):
        cdef Walk walk = <Walk>self.part
        if outcome is None:
            return self.trial
        walk.passes_out -= self.in_pass
        if self.flips is not None:
            walk.judge_move(self, outcome)
            if self.is_shake:
                return self.blame(walk, walk.goal.compare(outcome, self.base) < 0)
        elif self.base is not None:
            walk.judge_merge(outcome)
        else:
            walk.follow(outcome)
        return None

    cdef Trial blame(self, Walk walk, bint harmed):
        """Halves a shake that did harm until one bit is left."""
        cdef Py_ssize_t i, kept = 0
        if self.suspects is None:
            walk.shake_size *= 0.8 if harmed else 1.25
            walk.shake_size = max(2, min(walk.shake_size, walk.neutral.size / 2.0))
            if not harmed:
                return None
        if harmed:
            self.suspects = self.flips
        else:
            self.suspects.size -= self.flips.size
        for i in range(self.suspects.size):
            kept += walk.effects.ints[self.suspects.ints[i]] == NEUTRAL
        if kept < self.suspects.size:  # another job has found one
            return None
        if kept == 1:
            walk.note(self.suspects.ints[0], HARMFUL)
            return None
        self.flips = int_vector()
        for i in range(kept // 2, kept):
            self.flips.push(self.suspects.ints[i])
        return flipped(self.base, self.flips)


@cython.final
cdef class Walk(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.goal = commons.first_objective
        self.untried, self.effects = int_vector(), int_vector(commons.n_bits)
        self.neutral, self.places = int_vector(), int_vector(commons.n_bits)
        commons.findings.opened = False

    cdef double claim(self) noexcept:
        if not self.commons.noisy:
            return LEAST_CLAIM + self.freshness(self.commons.scale)
        if self.commons.findings.proposed < NOISY_OPENING * self.commons.scale:
            return 1
        return NOISY_CLAIM

    cdef bint think(self) except -1:
        cdef Findings findings = self.commons.findings
        findings.opened = self.peaked and findings.proposed >= ALONE
        findings.gains, findings.noise, findings.signal = self.gains, self.noise, self.signal
        return False

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        return self.follow(trial) if record and finder is not self else 0

    cdef int follow(self, Trial record) except -1:
        if not record.failed() and (
            self.current is None or self.goal.compare(record, self.current) > 0
        ):
            self.restart(record)
        return 0

    cdef int restart(self, Trial trial) except -1:
        self.current, self.hope = trial, trial.blank()
        self.effects.zero()
        self.neutral.size = 0
        self.climbing = self.pass_paid = True
        return 0

    cdef int turn_to(self, Goal goal) except -1:
        self.goal, self.mutations = goal, 0
        return self.restart(goal.best_of(self.commons.front.members))

    cdef Job start(self):
        cdef Commons commons = self.commons
        cdef Move move = Move.__new__(Move)
        cdef Py_ssize_t bit
        if self.current is None:
            move.trial = commons.random_trial()
            return move
        if commons.n_objectives > 1:
            if self.goal is commons.first_objective and self.spent >= ENOUGH_FOR_RANGES:
                self.turn_to(commons.even_goal())  # a small budget gains most in mid-front
            elif self.mutations >= commons.n_bits:
                self.turn_to(commons.draw_goal())
        move.base, move.gains = self.current, -1 if self.merging else self.gains
        # Under noise the merge also renews the current value, which was picked for being lucky.
        if not self.merging and (commons.noisy or not self.hope.same_bits(self.current)):
            self.merging, move.trial = True, self.hope.blank()
            return move
        if self.neutral.size >= FEWEST_TO_SHAKE and self.spent > commons.n_bits:
            move.is_shake = not commons.random.below(3)
        bit = -1 if move.is_shake else self.next_bit()
        if move.is_shake:
            move.flips = self.shake()
        elif bit >= 0:
            move.flips, move.in_pass = int_vector(), True
            move.flips.push(bit)
            self.passes_out += 1
        else:
            self.mutations += 1
            # Drift changes what single flips do.
            if self.neutral.size and self.mutations % commons.n_bits == 0:
                self.climbing, self.full_pass = True, False
            if commons.n_objectives > 1:
                move.base = commons.any_leader()
            move.flips = self.mutation(move.base)
        if move.base.violation == 0 and not move.is_shake:
            commons.slopes.repair(move.base, move.flips, self.goal, commons.random)
        move.trial = flipped(move.base, move.flips)
        return move

    cdef int note(self, Py_ssize_t bit, int effect) except -1:
        cdef Py_ssize_t place = self.places.ints[bit]
        if effect == NEUTRAL and self.effects.ints[bit] != NEUTRAL:
            self.places.ints[bit] = self.neutral.size
            self.neutral.push(bit)
        elif effect != NEUTRAL and self.effects.ints[bit] == NEUTRAL:
            self.places.ints[self.neutral.ints[self.neutral.size - 1]] = place
            self.neutral.pop_at(place)
        self.effects.ints[bit] = effect
        return 0

    cdef Vector shake(self):
        """Many neutral bits at once, which crosses a plateau far faster than one at a time."""
        cdef Vector flips = int_vector()
        cdef Py_ssize_t bit
        cdef Py_ssize_t count = max(2, min(<Py_ssize_t>self.shake_size, self.neutral.size // 2))
        while flips.size < count:
            bit = self.neutral.ints[self.commons.random.below(self.neutral.size)]
            if self.effects.ints[bit] == NEUTRAL:
                self.effects.ints[bit] = UNTESTED  # for the moment, so that it is drawn once
                flips.push(bit)
        for bit in range(count):
            self.effects.ints[flips.ints[bit]] = NEUTRAL
        return flips

    cdef Py_ssize_t next_bit(self) except -2:
        """The next bit of a pass, or -1. Passes skip harmful bits for as long as that pays."""
        cdef Py_ssize_t bit
        if not self.climbing:
            return -1
        if not self.untried.size:
            if self.full_pass and not self.pass_paid:
                if not self.passes_out:
                    self.climbing, self.peaked = False, True
                    self.commons.add_seed(self.current)
                return -1
            for bit in range(self.commons.n_bits if self.pass_paid else 0):
                if self.effects.ints[bit] != HARMFUL:
                    self.untried.push(bit)
            if not self.untried.size:
                for bit in range(self.commons.n_bits):
                    self.untried.push(bit)
            self.full_pass, self.pass_paid = self.untried.size == self.commons.n_bits, False
        return self.untried.pop_at(self.commons.random.below(self.untried.size))

    cdef Vector mutation(self, Trial base):
        """A swap of a 1 and a 0, or a few flips."""
        cdef Vector flips = int_vector()
        cdef Py_ssize_t i, bit, count = 2
        cdef bint swap = not self.commons.random.below(4)
        if not swap:
            count = self.commons.random.heavy_tailed(max(2, self.commons.n_bits // 4))
        count += <Py_ssize_t>self.reach
        for i in range(count):
            bit = self.cheap_bit(base, i % 2 if swap else -1)
            if count > 64 or not flips.holds(bit):
                flips.push(bit)
        return flips

    cdef Py_ssize_t cheap_bit(self, Trial base, int value) noexcept:
        """The better of two random bits that hold `value`, or of any two for -1."""
        cdef Commons commons = self.commons
        cdef Py_ssize_t pair[2]
        cdef Py_ssize_t i, _attempt
        for i in range(2):
            for _attempt in range(min(commons.n_bits, 256)):
                pair[i] = commons.random.below(commons.n_bits)
                if value < 0 or get_bit(base.bits, pair[i]) == value:
                    break
        return pair[
            commons.slopes.gain(base, pair[1], self.goal)
            > commons.slopes.gain(base, pair[0], self.goal)
        ]

    cdef int judge_move(self, Move move, Trial outcome) except -1:
        cdef Trial base = move.base
        cdef Vector flips = move.flips
        cdef bint alone = move.is_shake or move.gains == self.gains  # nothing to merge it with
        cdef int change = self.goal.compare(outcome, base)
        cdef int lead = self.goal.compare(outcome, self.current)
        cdef Py_ssize_t i, bit
        self.commons.slopes.learn(base, outcome, flips)
        if self.commons.noisy and isfinite(outcome.fitness - base.fitness):
            self.signal += (fabs(outcome.fitness - base.fitness) - self.signal) / 100
        if move.in_pass:  # undoing a gain would be harmful too
            self.note(flips.ints[0], HARMFUL if change else NEUTRAL)
        elif not move.is_shake:
            self.reach += 0.03 if outcome.repeated else -0.02
            self.reach = max(0, min(self.reach, base.n_bits))
        self.gains += change > 0
        if 2 * self.spent < 3 * self.commons.n_bits:
            self.early_gains = self.gains
        elif self.spent > 3 * self.commons.n_bits:
            self.peaked |= 3 * (self.gains - self.early_gains) + 6 < self.early_gains
        if change < 0 or (change == 0 and base is not self.current):
            return 0
        if self.commons.n_objectives > 1 and not self.climbing:
            return 0
        if lead > 0 and alone:
            self.hope = outcome.blank()
        for i in range(flips.size if base is self.current or not alone else 0):
            bit = flips.ints[i]
            if get_bit(self.hope.bits, bit) != get_bit(outcome.bits, bit):
                flip_bit(self.hope.bits, bit)
        if lead > 0 or base is self.current:
            self.current = outcome
        if lead > 0:
            self.climbing = self.pass_paid = True
        return 0

    cdef int judge_merge(self, Trial outcome) except -1:
        cdef int lead = self.goal.compare(outcome, self.current)
        cdef Py_ssize_t bit
        self.merging = False
        if self.commons.noisy and outcome.n_objectives and outcome.same_bits(self.current):
            if isfinite(outcome.fitness - self.current.fitness):
                self.noise += (fabs(outcome.fitness - self.current.fitness) - self.noise) / 10
            self.current = outcome
        elif lead >= 0:
            self.current = outcome
            if lead > 0:
                self.climbing = self.pass_paid = True
        else:  # the moves clash, so each must be tried again
            for bit in range(self.commons.n_bits):
                if get_bit(self.hope.bits, bit) != get_bit(self.current.bits, bit):
                    self.note(bit, UNTESTED)
            self.hope = self.current.blank()
        return 0
