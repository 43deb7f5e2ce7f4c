"""Learns the function exactly, when it is a sum of small terms.

Single changes of a base string give the linear terms. Random probes, heavier while the model is
right, find strings that it gets wrong, and a hunt turns each into a term. A new term suggests
others among its neighbours, which cost one evaluation each to test.
"""

cimport cython
from libc.math cimport fabs

from bism._ext.core.vector cimport counting, int_vector
from bism._ext.hybrid.changes cimport Changes
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport SETTLED, Findings
from bism._ext.hybrid.part cimport FITS, LEADING, PREDICTS
from bism._ext.hybrid.polynomials.guesses cimport MOST_TERMS, SWEPT
from bism._ext.hybrid.polynomials.hunt cimport CAUGHT, TOO_DEEP, Hunt, comparable

cdef enum:
    # In a sum of small terms, random triples are seldom terms. After a curve, nearly all are.
    TRIPLES_TESTED = 10
    MOST_TRIPLES_LINKED = 2
    MOST_TOO_DEEP = 2
    FEWEST_TO_TANGLE = 64  # changes; with fewer, even testing every pair is cheap
    HITS_IN_BLOCKS = 12  # overlapping terms give runs of right guesses too, but shorter ones
    FLUKES = 4  # faint terms or wrong guesses that say nothing yet
    STREAK_TO_TRUST = 24
    TERMS_PER_CHECK = 300  # about a microsecond
    CHECKS_PER_THINNING = 200
    MOST_THINNING = 16
    # Passes' worth of probes at first, on blocks, if few terms seem left, and at most.
    FIRST_TURN = 4
    BLOCKS_TURN = 12
    SPARSE_TURN = 40
    LONGEST_TURN = 300

cdef enum Kind:
    BASE, SINGLE, TRIPLE, GUESS, RANDOM, REFUTATION

cdef double WATCHING_CLAIM = 0.01, WAITING_CLAIM = 0.1  # once trusted, and while others lead
cdef double WORTH_MEASURING = 1e-4  # the most error of an estimate whose terms may be all there are
cdef double FAINT = 0.02  # of a single change's mean effect
cdef double FAINT_SHARE = 0.25, MISSED_SHARE = 0.25  # of the terms, and of the right guesses
cdef double WEIGHT_STEP = 1.06
cdef double FIRST_WEIGHT = 4, HEAVIEST = 0.6  # in variables, and as a share of them
cdef double NESTED_WEIGHT = 1.3  # squared, per variable: lighter probes mean many pairs to find
cdef double DENSE_WEIGHT = 3.2  # below it, testing each pair costs less than hunting
cdef double DENSE_MISSES = 0.18  # for each right guess


@cython.final
cdef class Probe(Job):
    """Evaluates one set of flips, then hunts until the model has it right."""

    cdef int kind, guess_kind
    cdef Vector flips
    cdef Trial trial
    cdef Hunt hunt

    cdef Trial step(self, Trial outcome):
        cdef Trial trial = self.advance(<Surrogate>self.part, outcome)
        (<Surrogate>self.part).post()
        return trial

    cdef Trial advance(self, Surrogate surrogate, Trial outcome):
        if surrogate.abandoned:
            return None
        if outcome is None and self.kind != REFUTATION:
            return self.trial
        if self.hunt is None and not self.take_first_outcome(surrogate):
            return None
        cdef Trial trial
        while True:
            if self.hunt is None:
                if not surrogate.model.misses(self.trial):
                    break
                self.hunt = Hunt(surrogate.model, self.flips, self.trial, surrogate.expected)
                outcome = None
            trial = self.hunt.step(outcome)
            if trial is not None:
                return trial
            if self.hunt.state == CAUGHT:
                surrogate.expect(self.hunt)
                surrogate.add_term(self.hunt.witness, self.hunt.found)
            elif self.hunt.state == TOO_DEEP or surrogate.model.misses(self.hunt.witness):
                surrogate.too_deep += self.hunt.state == TOO_DEEP
                break
            self.hunt = None
            if self.flips.size > 4 * surrogate.weight + 8:  # lighter probes are cheaper to hunt in
                break
        if self.kind == TRIPLE:
            surrogate.triples_linked += surrogate.model.has_term(self.flips)
        surrogate.abandoned |= (
            surrogate.triples_linked > MOST_TRIPLES_LINKED
            or surrogate.too_deep > MOST_TOO_DEEP
            or surrogate.model.n_terms() > MOST_TERMS + surrogate.model.changes.count
        )
        return None

    cdef bint take_first_outcome(self, Surrogate surrogate) except -1:
        """Returns whether there may be a term to hunt for."""
        cdef bint missed, usable = comparable(self.trial, surrogate.model)
        if self.kind == BASE:
            surrogate.adopt_base(self.trial if usable else surrogate.commons.any_leader())
        elif self.kind == SINGLE:
            surrogate.singles_out -= 1
            if usable:
                surrogate.model.fit(self.trial, self.flips)
                surrogate.single_sizes += fabs(self.trial.fitness - surrogate.model.base.fitness)
                surrogate.set_free(self.flips.ints[0])
        elif self.kind == TRIPLE and usable:
            surrogate.triples_missed += surrogate.model.misses(self.trial)
        elif self.kind == RANDOM:
            surrogate.judge_random(self.trial, self.flips.size)
        elif self.kind == GUESS and usable:
            missed = surrogate.model.misses(self.trial)  # by the model, so the guess is right
            surrogate.guesses.n_hits.ints[self.guess_kind] += missed
            surrogate.guesses.n_misses.ints[self.guess_kind] += not missed
        return usable and self.kind > SINGLE


@cython.final
cdef class Surrogate(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.role = FITS
        self.abandoned = commons.variables.n_subsets > 0  # most sets of changes give no point
        self.free_changes, self.free_variables = int_vector(), int_vector()
        self.refutations = []
        self.weight = FIRST_WEIGHT
        self.post()

    cdef double claim(self) noexcept:
        cdef Findings findings = self.commons.findings
        cdef double scale = self.commons.scale
        if self.abandoned or self.commons.noisy or not findings.opened or self.lacks_base():
            return 0
        if self.trusted:
            return WATCHING_CLAIM
        if findings.in_blocks is not None and not self.is_sparse():
            return WAITING_CLAIM
        if findings.model_leads or (findings.tangled and findings.estimating):
            return WAITING_CLAIM
        if self.model is not None and self.guesses.advised and self.spent < SPARSE_TURN * scale:
            return 2 * LEADING
        if findings.estimate is not None and WORTH_MEASURING < findings.estimate_error < SETTLED:
            return WAITING_CLAIM  # the few terms that there are do not make it exact
        if self.model is None or (self.spent < FIRST_TURN * scale and not findings.nested):
            return LEADING
        if self.model.mostly_pairs() and self.spent < scale * scale:
            if findings.rounds or not findings.nested:
                return 2 * LEADING
        if (self.is_in_blocks() or self.n_blocks > FLUKES) and not findings.nested:
            if self.spent < BLOCKS_TURN * scale:
                return 2 * LEADING
        if self.is_sparse() and self.spent < SPARSE_TURN * scale:
            return 2 * LEADING
        if not findings.rounds or self.is_dense() or self.spent > LONGEST_TURN * scale:
            return WAITING_CLAIM
        return 1 if findings.variables_group else LEADING

    cdef void post(self) noexcept:
        cdef Findings findings = self.commons.findings
        findings.model, findings.free_changes = self.model, self.free_changes
        findings.trusted, findings.abandoned = self.trusted and not self.abandoned, self.abandoned
        if self.model is None:
            return
        findings.crowded = 2 * self.triples_missed > TRIPLES_TESTED
        findings.tangled = findings.tangled or self.is_tangled()
        findings.nested = findings.nested or (
            self.is_in_blocks() and not self.n_blocks
            and self.weight * self.weight < NESTED_WEIGHT * self.commons.variables.count
            and self.commons.n_changes >= FEWEST_TO_TANGLE and not self.is_dense()
        )
        findings.checked = self.broad_streak * (
            self.trusted and self.broad_streak >= STREAK_TO_TRUST
        )

    cdef bint is_in_blocks(self) noexcept:
        """Whether two variables with a neighbour in common have nearly always been linked."""
        cdef int hits = self.guesses.n_hits.ints[2], misses = self.guesses.n_misses.ints[2]
        return self.guesses.n_hits.ints[3] > FLUKES and hits > HITS_IN_BLOCKS + FLUKES * misses

    cdef bint is_tangled(self) noexcept:
        """Whether the regression would need fewer strings.

        Hunts win on separate blocks and dense functions, where nearly every guess is right. They
        lose where terms overlap, and where most of what they find is rounding.
        """
        cdef Findings findings = self.commons.findings
        cdef int hits = self.guesses.n_hits.ints[2], misses = self.guesses.n_misses.ints[2]
        if self.n_faint > FLUKES + FAINT_SHARE * (self.model.n_pairs + self.model.n_higher):
            return True
        if self.commons.n_changes < FEWEST_TO_TANGLE or self.model.base.n_cheap:
            return False
        return misses > FLUKES + MISSED_SHARE * hits or (
            self.spent > FIRST_TURN * self.commons.scale and findings.rounds
            and not (findings.variables_group or self.is_sparse())
        )

    cdef bint is_sparse(self) noexcept:
        """Whether few terms are left to find, as heavy probes that come out right show."""
        cdef double count = self.commons.variables.count
        return self.weight * self.weight >= min(4 * count, count * count / 64)

    cdef bint is_dense(self) noexcept:
        """Whether nearly every pair of changes is a term."""
        cdef int* hits = self.guesses.n_hits.ints
        cdef int* misses = self.guesses.n_misses.ints
        return self.weight < FIRST_WEIGHT and (
            misses[2] + misses[SWEPT] < DENSE_MISSES * (hits[2] + hits[SWEPT])
        )

    cdef bint lacks_base(self) noexcept:
        cdef list best = self.commons.front.members
        return self.model is None and not (best and comparable(<Trial>best[0], None))

    cdef Job start(self):
        cdef Trial leader
        cdef Probe probe
        if self.model is not None:
            return self.start_probe()
        if self.loosening:
            return None
        leader = self.commons.front.members[0]
        if not (leader.n_cheap and self.commons.variables.binary):
            self.adopt_base(leader)
            return self.start_probe()
        # Next to a cheap constraint's limit, most probes would be rejected.
        probe, self.loosening = Probe(), True
        probe.kind, probe.trial = BASE, self.commons.slopes.loosest(leader)
        return probe

    cdef int adopt_base(self, Trial trial) except -1:
        self.model = Polynomial(self.commons.variables, trial)
        self.unmeasured = counting(self.model.changes.count)
        self.is_free = int_vector(self.unmeasured.size)
        self.guesses = Guesses(self.model, self.commons.random)
        self.abandoned = not comparable(trial, None)
        return 0

    cdef int set_free(self, Py_ssize_t change) except -1:
        cdef Changes changes = self.model.changes
        cdef Py_ssize_t other, variable = changes.variable(change)
        cdef bint first = True
        for other in range(changes.first(variable), changes.first(variable + 1)):
            first &= not self.is_free.ints[other]
        if first:
            self.free_variables.push(variable)
        self.is_free.ints[change] = True
        return self.free_changes.push(change)

    cdef Job start_probe(self):
        cdef Changes changes = self.model.changes
        cdef Probe probe = Probe()
        cdef Py_ssize_t variable, count, n_free = self.free_variables.size
        if not self.guesses.advised and self.commons.findings.estimate is not None:
            if self.commons.findings.estimate_error < WORTH_MEASURING and not self.singles_out:
                self.guesses.take_advice(self.commons.findings.estimate)
        if self.unmeasured.size:
            probe.kind, probe.flips = SINGLE, int_vector()
            probe.flips.push(self.unmeasured.pop_at(self.unmeasured.size - 1))
            self.singles_out += 1
        elif 2 * n_free < self.commons.variables.count or n_free < 3:
            self.abandoned = not self.singles_out
            self.post()
            return None
        elif self.refutations:
            probe.kind, probe.trial, probe.flips = REFUTATION, self.refutations.pop(), int_vector()
            for variable in range(self.commons.variables.count):
                if changes.held(probe.trial.bits, variable) >= 0:
                    probe.flips.push(changes.held(probe.trial.bits, variable))
            self.commons.random.shuffle(probe.flips.ints, probe.flips.size)
            return probe
        elif self.triples_asked < TRIPLES_TESTED:
            probe.kind, probe.flips = TRIPLE, self.random_flips(3)
            self.triples_asked += 1
        else:
            probe.kind, probe.flips = GUESS, self.guesses.take(
                &probe.guess_kind,
                self.weight < DENSE_WEIGHT and self.free_changes.size == changes.count,
            )
            if probe.flips is None:
                count = <Py_ssize_t>(self.weight + self.commons.random.uniform())
                if 2 * self.weight >= n_free:  # heavy probes switch high-order terms on
                    count = n_free - self.commons.random.below(n_free // 2 + 1)
                probe.kind, probe.flips = RANDOM, self.random_flips(min(count, n_free))
        probe.trial = changes.made(probe.flips)
        return probe

    cdef Vector random_flips(self, Py_ssize_t count):
        """Free changes, each to another variable."""
        cdef Vector flips = int_vector(count)
        cdef int* free = self.free_variables.ints
        cdef Py_ssize_t i, other
        for i in range(count):
            other = i + self.commons.random.below(self.free_variables.size - i)
            free[i], free[other] = free[other], free[i]
            flips.ints[i] = self.model.changes.any_of(free[i], self.commons.random)
            while not self.is_free.ints[flips.ints[i]]:
                flips.ints[i] = self.model.changes.any_of(free[i], self.commons.random)
        return flips

    cdef int judge_random(self, Trial outcome, Py_ssize_t weight) except -1:
        """Keeps the weight where about half of the probes miss, or are infeasible."""
        cdef bint broad = 2 * weight >= self.free_variables.size
        if not comparable(outcome, self.model):
            self.weight = max(2, min(self.weight, weight) / WEIGHT_STEP)
            self.streak += 1
        elif self.model.misses(outcome):
            self.weight = max(2, self.weight / WEIGHT_STEP)
            self.streak = self.broad_streak = 0
            self.trusted = False
        else:
            self.weight = min(HEAVIEST * self.free_variables.size, self.weight * WEIGHT_STEP)
            self.streak += broad
            self.broad_streak += broad and self.free_changes.size == self.model.changes.count
        self.trusted |= self.streak >= STREAK_TO_TRUST
        return 0

    cdef void expect(self, Hunt hunt) noexcept:
        """After two new blocks of one size in a row, the next hunts look for another."""
        cdef Py_ssize_t i, variable, order = hunt.found.size
        for i in range(hunt.found.size):
            variable = self.model.changes.variable(hunt.found.ints[i])
            if (<Vector>self.model.neighbours[variable]).size:
                order = 0
        self.expected = order if order == self.last_order and order > 2 else 0
        self.last_order = order
        self.n_blocks += self.expected > 0

    cdef int add_term(self, Trial witness, Vector term) except -1:
        self.model.fit(witness, term)
        self.n_faint += 0 < (
            fabs(self.model.residuals.reals[witness.n_cheap]) * self.free_changes.size
        ) < FAINT * self.single_sizes
        return self.guesses.add_around(term)

    cdef int check(self, Trial trial) except -1:
        """Tests a trusted model on a string that it did not choose at random."""
        if self.trusted and comparable(trial, self.model) and self.model.misses(trial):
            self.refutations.append(trial)
            self.streak //= 2
            self.broad_streak, self.n_checks, self.trusted = 0, 0, False
            self.post()
        return 0

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        """Checks records, predictions, and a share of the others that falls as they pass."""
        if self.commons.noisy and not self.abandoned:
            self.abandoned = True
            self.post()
        if self.abandoned or not self.trusted or finder is self:
            return 0
        cdef Py_ssize_t rarity = (1 + self.model.n_terms() // TERMS_PER_CHECK) * min(
            1 + self.n_checks // CHECKS_PER_THINNING, MOST_THINNING
        )
        if record or (finder is not None and (finder.role == PREDICTS or (
            trial.is_news() and trial.key % rarity == 0
        ))):
            self.n_checks += 1
            self.check(trial)
        return 0
