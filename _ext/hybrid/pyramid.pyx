"""Mixing along linkage trees in a population pyramid, after Goldman and Punch's P3."""

cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.climbing.descent cimport Descent
from bism._ext.hybrid.climbing.linkage_tree cimport linkage_masks
from bism._ext.hybrid.climbing.neighbours cimport Resolve
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.part cimport Job

cdef enum:
    MOST_BYTES = 32 << 20  # of strings, after which the pyramid starts again
    BYTES_PER_MEMBER = 300  # besides its bits
    MOST_LEVELS = 24
    DONORS_TRIED = 64
    MOST_PASSES = 8
    MOST_DETOUR_CREDIT = 16  # strings; about one detour
    NOISY_RAMP = 100  # passes' worth of strings over which its claim grows under noise

cdef enum Phase:
    CLIMBING
    ARRIVING  # climbed, and not yet in the lowest level
    MIXING

cdef double GROWTH = 1.05  # of a level between two trees


@cython.final
cdef class Level:
    cdef list trials
    cdef Vector masks
    cdef Py_ssize_t size_at_build

    cdef Vector current_masks(self, Commons commons):
        if len(self.trials) > GROWTH * self.size_at_build:
            self.masks, self.size_at_build = linkage_masks(self.trials, commons), len(self.trials)
        return self.masks


@cython.final
cdef class Mix(Job):
    """Climbs a string, then takes it up through the levels.

    On the way it spends up to half its strings on finding out why known signs were wrong.
    """

    cdef Phase phase
    cdef Goal goal
    cdef Signs signs
    cdef Descent climb
    cdef Trial current
    cdef Level level
    cdef Vector masks
    cdef Py_ssize_t height, offset
    cdef bint improved
    cdef Resolve detour
    cdef Trial waiting  # the mix's own next string, during a detour

    cdef Trial step(self, Trial outcome):
        cdef Pyramid pyramid = <Pyramid>self.part
        cdef Trial trial
        if self.detour is None:
            self.waiting = self.advance(pyramid, outcome)
            pyramid.detour_credit = min(pyramid.detour_credit + 1, MOST_DETOUR_CREDIT)
            if self.signs is None or not self.signs.conflicts or pyramid.detour_credit < 0:
                return self.waiting
            self.detour, outcome = Resolve(self.signs, self.goal), None
        trial = self.detour.step(outcome)
        if trial is None:
            self.detour = None
            return self.waiting
        pyramid.detour_credit -= 1
        return trial

    cdef Trial advance(self, Pyramid pyramid, Trial outcome):
        cdef Trial trial
        cdef int change
        if self.phase == CLIMBING:
            if outcome is None:
                return self.climb.first(pyramid.commons.random_trial())
            trial = self.climb.step(outcome)
            if trial is not None:
                return trial
            self.current, self.phase = self.climb.current, ARRIVING
        elif outcome is not None:
            change = self.goal.compare(outcome, self.current)
            if change >= 0:
                self.current = outcome
                self.improved |= change
        while True:
            if self.phase == MIXING:
                trial = self.next_donation(pyramid.commons)
                if trial is not None:
                    return trial
                self.height += 1
            if self.improved:
                pyramid.add(self.current, self.height)
            if self.height >= len(pyramid.levels):
                return None
            self.level = pyramid.levels[self.height]
            self.masks = self.level.current_masks(pyramid.commons)
            self.phase, self.offset, self.improved = MIXING, 0, False

    cdef Trial next_donation(self, Commons commons):
        """The string with the next cluster copied from a donor that differs there."""
        cdef list donors = self.level.trials
        cdef Py_ssize_t i, w, first
        cdef word difference
        cdef word* mask
        cdef word* donor
        cdef Trial trial
        while self.offset < self.masks.size:
            mask = self.masks.words + self.offset
            self.offset += commons.n_words
            first = commons.random.below(len(donors))
            for i in range(min(len(donors), DONORS_TRIED)):
                donor, difference = (<Trial>donors[(first + i) % len(donors)]).bits, 0
                for w in range(commons.n_words):
                    difference |= (donor[w] ^ self.current.bits[w]) & mask[w]
                if difference:
                    trial = self.donate(donor, mask, commons)
                    if not trial.same_bits(self.current):
                        return trial
                    break
        return None

    cdef Trial donate(self, const word* donor, const word* mask, Commons commons):
        """Copies the cluster, then mends its surroundings as far as the known signs tell how."""
        cdef Trial trial = self.current.blank()
        cdef Py_ssize_t w
        for w in range(commons.n_words):
            trial.bits[w] ^= (donor[w] ^ trial.bits[w]) & mask[w]
        if self.signs is not None:
            self.signs.mend(trial.bits, self.current.bits, commons.random)
        commons.rules.mend(trial.bits, self.current.bits, commons.random)
        return trial


@cython.final
cdef class Pyramid(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.levels, self.members = [], set()

    cdef double claim(self) noexcept:
        cdef Findings findings = self.commons.findings
        if self.commons.noisy:
            return min(1, findings.proposed / (NOISY_RAMP * self.commons.scale))
        return findings.opened and findings.rounds > 0

    cdef Signs signs_for(self, Trial trial):
        """The table of signs, if the problem that gave this trial can use one."""
        if self.commons.noisy or not self.commons.variables.plain:
            return None
        if self.commons.findings.checked:  # the solver climbs a known polynomial far faster
            return None
        if self.signs is None and trial.n_objectives == trial.n_outputs == 1:
            self.signs = Signs(trial.n_bits)
        return self.signs

    cdef Job start(self):
        cdef Commons commons = self.commons
        cdef Mix job = Mix()
        cdef Trial seed
        job.goal, job.improved = commons.draw_goal(), True
        if commons.front.members:
            job.signs = self.signs_for(commons.front.members[0])
        for seed in commons.seeds:
            self.add(seed, 0)
        if commons.seeds:
            job.current, job.phase = commons.seeds.pop(), ARRIVING
        else:
            passes = 1 if commons.noisy else MOST_PASSES
            job.climb = Descent(job.goal, job.signs, commons, passes)
        return job

    cdef int add(self, Trial trial, Py_ssize_t height) except -1:
        cdef Level level
        if trial.key in self.members:
            return 0
        if len(self.members) * (8 * self.commons.n_words + BYTES_PER_MEMBER) > MOST_BYTES:
            self.levels, self.members = [], set()
        height = min(height, len(self.levels), MOST_LEVELS - 1)
        if height == len(self.levels):
            level = Level()
            level.trials = []
            self.levels.append(level)
        (<Level>self.levels[height]).trials.append(trial)
        self.members.add(trial.key)
        return 0
