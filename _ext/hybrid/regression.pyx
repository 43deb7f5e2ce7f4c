"""Learns the function from random strings, where it is only close to a sum of small terms.

It refits each time its strings have grown by a share, and posts the result for the solver. A fit
predicts little until shortly before it predicts nearly everything, so its first turn is a fixed
one. How well it predicts new strings decides whether it gets more.
"""

cimport cython
from libc.stdint cimport uint32_t

from bism._ext.core.bits cimport word
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport EXACT, SETTLED, Findings
from bism._ext.hybrid.part cimport FITS, LEADING, PREDICTS, Job, Part
from bism._ext.hybrid.polynomials.design cimport Design
from bism._ext.hybrid.polynomials.estimate cimport polynomial_of
from bism._ext.hybrid.polynomials.fit cimport PROMISING, Fit
from bism._ext.hybrid.polynomials.hunt cimport comparable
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
    GLANCE = 3  # enough to show a trend
    LONG_GLANCE = 12  # and to fit it
    FIRST_TURN = 18
    LONG_TURN = 70
    LONG_WAIT = 16  # past it its claim grows, or tiny gains could keep another part ahead for ever
    MOST_CHANGES_TO_GO_FIRST = 1000  # a scan's time grows with the cube, so the hierarchy is first
    VARIABLES_PER_GAIN = 4  # in a climb that counts as very short
    STIRRING_PASSES = 2  # one makes room, and the next fills it
    RECENT_GUESTS = 8  # told strings that a new one is compared with

cdef double GLANCE_CLAIM = 100 * LEADING  # such functions look coupled to the trades too
cdef double OWN_TURN = 4 * LEADING, WATCHING_CLAIM = 0.01
cdef double MOST_INSISTENCE = 25  # times its claim, after a long wait
cdef double GROWTH = 1.125  # of the strings, from one fit to the next
# It refits sooner when the end may be near: late in its first turn, or once a round cuts the error.
cdef double FINE_GROWTH = 1.05, QUICKENING = 0.95
cdef double LATE_GROWTH = 1.4  # after its turn, when a fit is seldom worth its time
cdef double PROGRESS = 0.7  # of the error; a fall to this share, like a record, extends its turn
cdef double EXTENSION = 1.5  # of the strings spent by then
cdef double GUEST_DISTANCE = 0.2  # of the bits: closer strings are one trail, not a sample
# Shares of the variance that it predicts on new strings: for an estimate to be posted, and for its
# pieces to be believed.
cdef double USEFUL = 0.1, TELLING = 0.15
cdef double RIPPLE = 0.003  # an error that is too small to hide anything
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
    cdef Trial held  # once the variables are divided, it gives the others their values
    cdef bint promising, in_blocks

    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.role, self.guests = FITS, []
        self.room = min(<Py_ssize_t>MOST_STRINGS, MOST_CELLS // (commons.n_changes + 1))
        self.room *= self.room >= commons.n_changes  # or even a linear fit is out of reach
        self.forget()

    cdef int forget(self) except -1:
        self.design, self.fits, self.next_round, self.n_fitting = None, [], FIRST_ROUND, 0
        self.error = self.error_at_gain = 1
        self.explained = self.strings_at_gain = self.promising = 0
        return 0

    cdef double claim(self) noexcept:
        cdef Findings findings = self.commons.findings
        if not self.has_turn():
            return 0
        if self.is_glancing():
            return GLANCE_CLAIM
        if self.error < EXACT:
            return WATCHING_CLAIM
        if self.commons.findings.cliff:
            return 1  # it waits until the trades have stopped gaining
        if findings.stalled and not findings.was_patient and not self.commons.noisy:
            return 1
        cdef double patience = min(1, self.horizon() / (1 + self.spent))
        if findings.variables_group and self.held is None:
            return patience * patience
        cdef double waited = findings.proposed - self.spent
        waited = max(1, waited / (LONG_WAIT * self.commons.scale))
        if self.commons.n_objectives > 1 and self.spent > FIRST_TURN * self.commons.scale:
            return patience * patience  # a front reaches far beyond random strings
        if patience == 1:
            return OWN_TURN * min(MOST_INSISTENCE, waited * waited * waited)
        if self.commons.noisy:  # more strings always help it then
            return OWN_TURN * patience * patience
        return (LEADING - 1) * patience * patience * patience * patience

    cdef double horizon(self) noexcept:
        """The strings that it has earned."""
        cdef double passes = LONG_TURN if self.promising else FIRST_TURN
        return self.spent_at_start + max(
            EXTENSION * (self.spent_at_gain - self.spent_at_start),
            passes * self.commons.scale * (self.error > SETTLED),
        )

    cdef bint is_glancing(self) noexcept:
        """A very short climb means that single changes hide a trend, which averages still show."""
        cdef Commons commons = self.commons
        return commons.findings.crowded and not commons.noisy and (
            VARIABLES_PER_GAIN * commons.findings.gains < commons.variables.count
            and commons.variables.plain and not commons.rules.bind() and commons.n_objectives == 1
            and commons.variables.count >= commons.scale
            and self.spent < (LONG_GLANCE if self.explained > TELLING else GLANCE) * commons.scale
            and self.error > EXACT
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
            return self.is_glancing()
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
        cdef Py_ssize_t i, step, first
        cdef word value
        for i in range(0 if variables.binary else variables.count):
            if variables.size(i) > <word>variables.n_levels(i):
                variables.put(trial.bits, i, self.any_level(i))
        # Mending always gives up the same variables, and the fit could never learn their effects.
        if self.first is not None and self.first.n_cheap and commons.rules.bind():
            first = commons.random.below(variables.count)
            for step in range(STIRRING_PASSES * variables.count):
                i = (first + step) % variables.count
                value = self.any_level(i)
                if value != variables.get(trial.bits, i):
                    if commons.rules.allows_change(trial.bits, i, value):
                        variables.put(trial.bits, i, value)
        for i in range(0 if self.held is None else held.size):
            variables.put(trial.bits, held.ints[i], variables.get(self.held.bits, held.ints[i]))
        commons.rules.mend(trial.bits, NULL, commons.random)
        return trial

    cdef word any_level(self, Py_ssize_t variable) noexcept:
        cdef Variables variables = self.commons.variables
        return variables.level_value(
            variable, self.commons.random.below(variables.n_levels(variable))
        )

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
        self.commons.findings.estimating = (
            self.design is not None and self.error >= EXACT and self.spent < self.horizon()
            and self.next_round <= self.room and self.spent > 0
        )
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
        cdef double fresh = n_strings - fit.n_fitted, passes = n_strings / self.commons.scale
        self.explained += (explained - self.explained) * fresh / (fresh + (GROWTH - 1) * n_strings)
        self.promising |= self.explained > PROMISING and passes > LONG_GLANCE
        if self.error > SETTLED and (
            self.error < QUICKENING * before or FIRST_TURN / 2 < passes < FIRST_TURN
        ):
            growth = FINE_GROWTH
        if self.spent > self.horizon() and not (self.commons.noisy and self.error < SETTLED):
            growth = LATE_GROWTH
        self.next_round = max(n_strings + 64, (<Py_ssize_t>(growth * n_strings) + 32) & -64)
        if self.error < PROGRESS * self.error_at_gain:
            self.error_at_gain, self.strings_at_gain = self.error, n_strings
            self.spent_at_gain = self.spent
        self.in_blocks = self.explained > TELLING and self.finds_blocks(fit)
        if self.commons.n_objectives > 1:  # a rough estimate would crowd the front with poor points
            return self.post() if self.error < SETTLED else 0
        if self.error < SETTLED or (self.explained > USEFUL and (
            self.error < findings.estimate_error / 2 or n_strings >= 2 * findings.estimate_strings
        )):
            self.post()
        findings.pairs_explain |= self.explained > MOSTLY and fit.interacts()
        findings.stalled |= (
            self.explained > MOSTLY and self.error > RIPPLE
            and n_strings > EXTENSION * self.strings_at_gain
        )
        return 0

    cdef bint finds_blocks(self, Fit fit) except -1:
        cdef Vector sizes = fit.terms.piece_sizes()
        cdef Py_ssize_t i, n_joined = 0
        for i in range(sizes.size):
            if sizes.ints[i] > LARGEST_BLOCK * sizes.size:
                return False
            n_joined += sizes.ints[i] > 1
        return n_joined > MOSTLY * sizes.size

    cdef int post(self) except -1:
        cdef Findings findings = self.commons.findings
        cdef Trial near = self.commons.any_leader()
        findings.estimate = polynomial_of(self.fits, near if self.can_fit(near) else self.first)
        findings.estimate_error, findings.estimate_strings = self.error, self.design.n_strings
        return 0
