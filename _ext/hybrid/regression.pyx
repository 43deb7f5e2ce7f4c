"""Learns the function from random strings, where it is only close to a sum of small terms.

It refits each time its strings have grown by a share, and posts the result for the solver. A fit
predicts little until shortly before it predicts nearly everything, so its first turn is a fixed
one. How well it predicts new strings decides whether it gets more.
"""

cimport cython
from libc.stdint cimport uint32_t

from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector, int_vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.design cimport Design
from bism._ext.hybrid.estimate cimport polynomial_of
from bism._ext.hybrid.findings cimport EXACT, SETTLED, Findings
from bism._ext.hybrid.fit cimport Fit
from bism._ext.hybrid.hunt cimport comparable
from bism._ext.hybrid.part cimport FITS, LEADING, PREDICTS, Job, Part
from bism._ext.popcount cimport hamming_distances
from bism._ext.workspace cimport Workspace

from time import perf_counter

cdef enum:
    SLICE = 1 << 22  # steps between two looks at the clock
    FIRST_ROUND = 128  # strings
    MOST_STRINGS = 1 << 17
    MOST_CELLS = 1 << 28  # changes times strings, each a bit or two
    # In passes' worth of strings. A spin glass on a grid needs 14, and random 3-SAT about 60.
    NOISY_WAIT = 2  # for the walk, which may never find itself on a peak
    FIRST_TURN = 18
    LONG_TURN = 70
    MOST_CHANGES_TO_GO_FIRST = 1000  # a scan's time grows with the cube, so the hierarchy is first
    RECENT_GUESTS = 8

cdef double OWN_TURN = 4 * LEADING, WATCHING_CLAIM = 0.01
cdef double GROWTH = 1.125  # of the strings, from one fit to the next
cdef double FINE_GROWTH = 1.04, QUICKENING = 0.95  # once a round cuts the error so, the end is near
cdef double PROGRESS = 0.7  # of the error; a fall to this share, like a record, extends its turn
cdef double EXTENSION = 1.5  # of the strings spent by then
cdef double GUEST_DISTANCE = 0.2  # of the bits: closer strings are one trail, not a sample
# Shares of the variance that it predicts on new strings: for a long turn, for an estimate to be
# posted, and for that estimate's pieces to be believed.
cdef double PROMISING = 0.04, USEFUL = 0.1, TELLING = 0.15
cdef double LIKELY = 0.9, SURE = 0.99999  # chances of terms: to order the turns, and to divide
cdef double LARGEST_BLOCK = 0.15, MOSTLY = 0.8  # of the variables; random links cannot meet both


@cython.final
cdef class Sample(Job):
    cdef Trial held

    cdef Trial step(self, Trial outcome):
        cdef Regression regression = <Regression>self.part
        if outcome is None:
            self.held = regression.held
            return regression.draw()
        if self.held is regression.held:
            regression.take(outcome)
        return None


@cython.final
cdef class Regression(Part):
    cdef Design design
    cdef list fits  # one for each output
    cdef list guests  # the latest told strings that it took
    cdef Trial first  # of its strings; all have outputs like it
    cdef Py_ssize_t room, next_round, n_fitting
    cdef double seconds  # of this round, only to be reported
    cdef readonly double explained  # of the worst objective, on new strings, over recent rounds
    cdef double error, error_at_gain
    cdef Py_ssize_t spent_at_start, spent_at_gain, strings_at_gain
    cdef Trial held  # once the variables are divided, the string that gives the other variables their values
    cdef bint in_blocks

    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.role, self.guests = FITS, []
        self.room = min(<Py_ssize_t>MOST_STRINGS, MOST_CELLS // (commons.n_changes + 1))
        self.room *= self.room >= commons.n_changes  # or even a linear fit is out of reach
        self.forget()

    cdef int forget(self) except -1:
        self.design, self.fits, self.next_round, self.n_fitting = None, [], FIRST_ROUND, 0
        self.error = self.error_at_gain = 1
        self.explained = self.strings_at_gain = 0
        return 0

    cdef double claim(self) noexcept:
        if not self.has_turn():
            return 0
        if self.error < EXACT:
            return WATCHING_CLAIM
        if self.commons.findings.cliff:
            return 1  # it waits until the trades have stopped gaining
        cdef double patience = min(1, self.horizon() / (1 + self.spent))
        if self.commons.findings.variables_group and self.held is None:
            return patience * patience
        if self.commons.noisy or patience == 1:  # under noise, more strings always help it
            return OWN_TURN * patience * patience
        return (LEADING - 1) * patience * patience

    cdef double horizon(self) noexcept:
        """The strings that it has earned."""
        cdef double passes = LONG_TURN if self.explained > PROMISING else FIRST_TURN
        return self.spent_at_start + max(
            EXTENSION * (self.spent_at_gain - self.spent_at_start),
            passes * self.commons.scale * (self.error > SETTLED),
        )

    cdef bint has_turn(self) noexcept:
        cdef Commons commons = self.commons
        cdef Findings findings = commons.findings
        if (0 if self.design is None else self.design.n_added) >= self.room:
            return False
        if commons.noisy:
            return findings.opened or findings.proposed >= NOISY_WAIT * commons.scale
        if not findings.opened or findings.trusted:
            return False
        if not (findings.abandoned or findings.tangled or self.held is not None):
            return False
        return findings.rounds or not (
            self.in_blocks or commons.n_changes > MOST_CHANGES_TO_GO_FIRST
        )

    cdef Job start(self):
        return Sample.__new__(Sample)

    cdef Trial draw(self):
        """A random point, with long ranges at the model's levels."""
        cdef Commons commons = self.commons
        cdef Variables variables = commons.variables
        cdef Trial trial = commons.random_trial()
        cdef Vector held = commons.findings.in_blocks
        cdef Py_ssize_t i, level
        for i in range(0 if variables.binary else variables.count):
            if variables.size(i) > <size_t>variables.n_levels(i):
                level = commons.random.below(variables.n_levels(i))
                variables.put(trial.bits, i, variables.level_value(i, level))
        for i in range(0 if self.held is None else held.size):
            variables.put(trial.bits, held.ints[i], variables.get(self.held.bits, held.ints[i]))
        commons.rules.mend(trial.bits, NULL, commons.random)
        return trial

    cdef int take(self, Trial trial) except -1:
        cdef Py_ssize_t k
        if trial.repeated or not self.room or not self.can_fit(trial):
            return 0
        if self.design is None:
            self.design, self.first = Design(self.commons.variables), trial
            for k in range(trial.n_outputs):
                self.fits.append(Fit(self.design, not 0 <= k - trial.n_cheap < trial.n_objectives))
        if self.design.n_added < self.room:
            self.design.add(trial.bits)
            for k in range(trial.n_outputs):
                (<Fit>self.fits[k]).curve.values.push_real(trial.outputs[k])
        return 0

    cdef bint can_fit(self, Trial trial) noexcept:
        return comparable(trial, None) and (self.first is None or (
            trial.n_outputs == self.first.n_outputs and trial.n_cheap == self.first.n_cheap
        ))

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        cdef Trial guest
        cdef uint32_t distance
        if finder is not None:
            if record and finder.role == PREDICTS:
                self.spent_at_gain = self.spent
            return 0
        for guest in self.guests:
            hamming_distances(trial.bits, guest.bits, self.commons.n_words, NULL, 1, &distance)
            if distance < GUEST_DISTANCE * trial.n_bits:
                return 0
        self.guests = self.guests[-RECENT_GUESTS:] + [trial]
        return self.take(trial) if self.held is None else 0

    cdef bint think(self) except -1:
        if self.held is None and self.commons.findings.in_blocks is not None:
            self.held, self.spent_at_start = self.commons.any_leader(), self.spent
            self.forget()
        if not self.n_fitting and (self.design is None or self.design.n_added < self.next_round):
            return False
        cdef double started = perf_counter() - self.seconds
        cdef Workspace workspace = Workspace("regression")
        cdef Fit fit
        if not self.n_fitting:
            self.design.settle()
            self.n_fitting = len(self.fits)
            for fit in self.fits:
                fit.begin()
        fit = self.fits[self.n_fitting - 1]
        workspace.add_bytes(8 * self.design.columns.size + fit.n_bytes() * len(self.fits))
        self.n_fitting -= fit.run(SLICE, workspace)
        self.seconds = perf_counter() - started if self.n_fitting else 0
        if not self.n_fitting:
            self.end_round()
            self.commons.note_build(workspace, started)
        return True

    cdef int end_round(self) except -1:
        cdef Findings findings = self.commons.findings
        cdef Py_ssize_t n_strings = self.design.n_strings
        cdef double explained = 1
        cdef Fit fit
        cdef double growth = GROWTH, before = self.error
        self.error = 0
        for fit in self.fits:
            if not fit.curve.straight:
                explained = min(explained, fit.explained)
                self.error = max(self.error, fit.unexplained)
        self.explained = (self.explained + explained) / 2
        if SETTLED < self.error < QUICKENING * before:
            growth = FINE_GROWTH
        self.next_round = (<Py_ssize_t>(growth * n_strings) + 63) & -64
        findings.estimating = self.error >= EXACT and self.spent < self.horizon()
        if self.error < PROGRESS * self.error_at_gain:
            self.error_at_gain, self.strings_at_gain = self.error, n_strings
            self.spent_at_gain = self.spent
        self.in_blocks = self.explained > TELLING and self.finds_blocks(fit)
        if self.error < SETTLED or (self.explained > USEFUL and (
            self.error < findings.estimate_error / 2 or n_strings >= 2 * findings.estimate_strings
        )):
            self.post()
        if TELLING < self.explained and n_strings > EXTENSION * self.strings_at_gain > 0:
            if findings.in_blocks is None and not self.commons.noisy and self.error > EXACT:
                self.divide(fit)
        return 0

    cdef bint finds_blocks(self, Fit fit) except -1:
        cdef Vector sizes = fit.terms.piece_sizes(LIKELY)
        cdef Py_ssize_t i, n_joined = 0
        for i in range(sizes.size):
            if sizes.ints[i] > LARGEST_BLOCK * sizes.size:
                return False
            n_joined += sizes.ints[i] > 1
        return n_joined > MOSTLY * sizes.size

    cdef int divide(self, Fit fit) except -1:
        """Leaves the small pieces to the hierarchy, if there are large ones too.

        What the fit cannot explain may be a hierarchy on the small ones, which is noise to it.
        """
        cdef Vector sizes = fit.terms.piece_sizes(SURE), small = int_vector()
        cdef Py_ssize_t i, n_large = 0
        for i in range(sizes.size):
            if sizes.ints[i] > LARGEST_BLOCK * sizes.size:
                n_large += 1
            elif sizes.ints[i] > 1:
                small.push(i)
        if n_large and small.size > LARGEST_BLOCK * sizes.size:
            self.commons.findings.in_blocks = small
        return 0

    cdef int post(self) except -1:
        cdef Findings findings = self.commons.findings
        cdef Trial near = self.commons.any_leader()
        findings.estimate = polynomial_of(self.fits, near if self.can_fit(near) else self.first)
        findings.estimate_error, findings.estimate_strings = self.error, self.design.n_strings
        return 0
