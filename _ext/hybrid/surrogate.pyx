"""Learns the function exactly, when it is a sum of small terms.

Single flips of a base string give the linear terms. Random probes, heavier while the model is
right, find strings that it gets wrong, and a hunt turns each into a term. A new term suggests
others among its neighbours, which cost one evaluation each to test.
"""

cimport cython

from bism._ext.core.bits cimport get_bit
from bism._ext.core.vector cimport counting, int_vector
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.hunt cimport Hunt, comparable, flipped, new_hunt
from bism._ext.hybrid.part cimport FITS, LEADING, PREDICTS
from bism._ext.hybrid.polynomial cimport MOST_ORDER, key_of

cdef enum:
    # In a sum of small terms, random triples are seldom terms. After a curve, nearly all are.
    TRIPLES_TESTED = 10
    MOST_TRIPLES_LINKED = 2
    MOST_TOO_DEEP = 2
    MOST_TERMS = 200000
    STREAK_TO_TRUST = 24
    TERMS_PER_CHECK = 300
    MOST_NEIGHBOURS_GUESSED = 48
    # Passes' worth of probes that it gets: in any case, if few terms seem left, and at most.
    FIRST_TURN = 4
    SPARSE_TURN = 40
    LONGEST_TURN = 300

cdef enum Kind:
    BASE, SINGLE, TRIPLE, GUESS, RANDOM, REFUTATION

cdef double WATCHING_CLAIM = 0.01, WAITING_CLAIM = 0.1  # once trusted, and while others lead
cdef double WEIGHT_STEP = 1.06
cdef double DENSE_WEIGHT = 3.2
cdef double WORTH_GUESSING = 0.15  # hits per guess; a hunt costs about the inverse


@cython.final
cdef class Probe(Job):
    """Evaluates one set of flips, then hunts until the model has it right."""

    cdef int kind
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
                self.hunt, outcome = new_hunt(surrogate.model, self.flips, self.trial), None
            trial = self.hunt.step(outcome)
            if trial is not None:
                return trial
            if self.hunt.caught:
                surrogate.add_term(self.hunt.witness, self.hunt.found)
            elif self.hunt.too_deep or surrogate.model.misses(self.hunt.witness):
                surrogate.too_deep += self.hunt.too_deep
                break
            self.hunt = None
            if self.flips.size > 4 * surrogate.weight + 8:  # lighter probes are cheaper to hunt in
                break
        if self.kind == TRIPLE:
            surrogate.triples_linked += surrogate.model.has_term(self.flips)
        surrogate.abandoned |= (
            surrogate.triples_linked > MOST_TRIPLES_LINKED
            or surrogate.too_deep > MOST_TOO_DEEP
            or surrogate.model.n_terms() > MOST_TERMS + surrogate.commons.n_bits
        )
        return None

    cdef bint take_first_outcome(self, Surrogate surrogate) except -1:
        """Returns whether there may be a term to hunt for."""
        cdef bint usable = comparable(self.trial, surrogate.model)
        if self.kind == BASE:
            surrogate.adopt_base(self.trial if usable else surrogate.commons.any_leader())
        elif self.kind == SINGLE:
            surrogate.singles_out -= 1
            if usable:
                surrogate.model.fit(self.trial, self.flips)
                surrogate.free_bits.push(self.flips.ints[0])
        elif self.kind == RANDOM:
            surrogate.judge_random(self.trial, self.flips.size)
        elif self.kind == GUESS and usable:
            surrogate.n_guesses.ints[self.flips.size] += 1
            surrogate.n_hits.ints[self.flips.size] += surrogate.model.misses(self.trial)
        return usable and self.kind > SINGLE


@cython.final
cdef class Surrogate(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.role = FITS
        self.free_bits, self.refutations, self.guessed = int_vector(), [], set()
        self.guesses = [[] for _ in range(MOST_ORDER + 1)]
        self.n_guesses, self.n_hits = int_vector(MOST_ORDER + 1), int_vector(MOST_ORDER + 1)
        self.weight = 4

    cdef double claim(self) noexcept:
        cdef Findings findings = self.commons.findings
        cdef double scale = self.commons.scale
        if self.abandoned or self.commons.noisy or not findings.opened or self.lacks_base():
            return 0
        if self.trusted:
            return WATCHING_CLAIM
        if self.model is None or self.spent < FIRST_TURN * scale:
            return LEADING
        if self.model.mostly_pairs() and self.spent < scale * scale:
            return 2 * LEADING
        if self.is_sparse() and self.spent < SPARSE_TURN * scale:
            return 2 * LEADING
        if not findings.rounds or self.is_dense() or self.spent > LONGEST_TURN * scale:
            return WAITING_CLAIM
        return 1 if findings.variables_group else LEADING

    cdef void post(self) noexcept:
        cdef Findings findings = self.commons.findings
        findings.model, findings.free_changes = self.model, self.free_bits
        findings.trusted, findings.abandoned = self.trusted, self.abandoned or self.commons.noisy
        findings.checked = self.broad_streak * (
            self.trusted and self.broad_streak >= STREAK_TO_TRUST
        )

    cdef bint is_sparse(self) noexcept:
        """Whether few terms are left to find, as heavy probes that come out right show."""
        return self.weight ** 2 >= min(4 * self.commons.n_bits, self.commons.n_bits ** 2 / 64.0)

    cdef bint is_dense(self) noexcept:
        """Whether nearly every pair of bits is a term."""
        return self.weight < 4 and self.n_hits.ints[2] > 0.85 * self.n_guesses.ints[2]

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
        if not leader.n_cheap:
            self.adopt_base(leader)
            return self.start_probe()
        # Next to a cheap constraint's limit, most probes would be rejected.
        probe, self.loosening = Probe(), True
        probe.kind, probe.trial = BASE, self.commons.slopes.loosest(leader)
        return probe

    cdef int adopt_base(self, Trial trial) except -1:
        self.model, self.unmeasured = Polynomial(trial), counting(self.commons.n_bits)
        self.abandoned = not comparable(trial, None)
        return 0

    cdef Job start_probe(self):
        cdef Probe probe = Probe()
        cdef Py_ssize_t bit, count, n_free = self.free_bits.size
        if self.unmeasured.size:
            probe.kind, probe.flips = SINGLE, int_vector()
            probe.flips.push(self.unmeasured.pop_at(self.unmeasured.size - 1))
            self.singles_out += 1
        elif 2 * n_free < self.commons.n_bits or n_free < 3:
            self.abandoned = not self.singles_out
            self.post()
            return None
        elif self.refutations:
            probe.kind, probe.trial, probe.flips = REFUTATION, self.refutations.pop(), int_vector()
            for bit in range(self.commons.n_bits):
                if get_bit(probe.trial.bits, bit) != get_bit(self.model.base.bits, bit):
                    probe.flips.push(bit)
            self.commons.random.shuffle(probe.flips.ints, probe.flips.size)
            return probe
        elif self.triples_asked < TRIPLES_TESTED:
            probe.kind, probe.flips = TRIPLE, self.random_flips(3)
            self.triples_asked += 1
        else:
            probe.kind, probe.flips = GUESS, self.next_guess()
            if probe.flips is None:
                count = <Py_ssize_t>(self.weight + self.commons.random.uniform())
                if 2 * self.weight >= n_free:  # heavy probes switch high-order terms on
                    count = n_free - self.commons.random.below(n_free // 2 + 1)
                probe.kind, probe.flips = RANDOM, self.random_flips(min(count, n_free))
        probe.trial = flipped(self.model.base, probe.flips)
        return probe

    cdef Vector next_guess(self):
        """The smallest guess of a size whose guesses pay. If most pairs are terms, each pair."""
        cdef Py_ssize_t size, n_free = self.free_bits.size
        cdef list waiting
        cdef Vector flips
        for size in range(2, MOST_ORDER + 1):
            waiting = self.guesses[size]
            if self.n_hits.ints[size] + 3 < WORTH_GUESSING * self.n_guesses.ints[size]:
                waiting.clear()
            while waiting:
                flips = waiting.pop()
                if not self.model.has_term(flips):
                    return flips
        while self.weight < DENSE_WEIGHT and self.pairs_swept < self.commons.n_bits ** 2:
            flips = int_vector(2)
            flips.ints[0], flips.ints[1] = divmod(self.pairs_swept, self.commons.n_bits)
            self.pairs_swept += 1
            if flips.ints[0] < flips.ints[1] and n_free == self.commons.n_bits:
                if not self.model.has_term(flips) and key_of(flips) not in self.guessed:
                    return flips
        return None

    cdef Vector random_flips(self, Py_ssize_t count):
        cdef Vector flips = int_vector(count)
        cdef int* free = self.free_bits.ints
        cdef Py_ssize_t i, other
        for i in range(count):
            other = i + self.commons.random.below(self.free_bits.size - i)
            free[i], free[other] = free[other], free[i]
            flips.ints[i] = free[i]
        return flips

    cdef int judge_random(self, Trial outcome, Py_ssize_t weight) except -1:
        """Keeps the weight where about half of the probes miss, or are infeasible."""
        cdef bint broad = 2 * weight >= self.free_bits.size
        if not comparable(outcome, self.model):
            self.weight = max(2, min(self.weight, weight) / WEIGHT_STEP)
            self.streak += 1
        elif self.model.misses(outcome):
            self.weight = max(2, self.weight / WEIGHT_STEP)
            self.streak = self.broad_streak = 0
            self.trusted = False
        else:
            self.weight = min(0.6 * self.free_bits.size, self.weight * WEIGHT_STEP)
            self.streak += broad
            self.broad_streak += broad and self.free_bits.size == self.commons.n_bits
        self.trusted |= self.streak >= STREAK_TO_TRUST
        return 0

    cdef int add_term(self, Trial witness, Vector term) except -1:
        """Also guesses the term with one more bit linked to all of it, and missing triangles."""
        cdef Py_ssize_t i, j, k, bit
        cdef Vector near, flips
        cdef bint linked_to_all
        self.model.fit(witness, term)
        for i in range(term.size if term.size == 2 else 1):
            near = self.model.neighbours[term.ints[i]]
            for j in range(near.size if near.size <= MOST_NEIGHBOURS_GUESSED else 0):
                bit, linked_to_all = near.ints[j], True
                if term.holds(bit):
                    continue
                for k in range(term.size):
                    linked_to_all &= (<Vector>self.model.neighbours[term.ints[k]]).holds(bit)
                flips = term.copy()
                if linked_to_all and term.size < MOST_ORDER:
                    flips.push(bit)
                    self.guess(flips)
                elif term.size == 2:
                    flips.ints[i] = bit
                    self.guess(flips)
        return 0

    cdef int guess(self, Vector flips) except -1:
        cdef bytes key = key_of(flips)
        if key not in self.guessed and len(self.guessed) < 2 * MOST_TERMS:
            self.guessed.add(key)
            (<list>self.guesses[flips.size]).append(flips)
        return 0

    cdef int check(self, Trial trial) except -1:
        """Tests a trusted model on a string that it did not choose at random."""
        if self.trusted and comparable(trial, self.model) and self.model.misses(trial):
            self.refutations.append(trial)
            self.streak //= 2
            self.broad_streak, self.trusted = 0, False
            self.post()
        return 0

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        """Checks records, predictions, and as many others as a microsecond or two each pays for."""
        if not self.trusted or finder is self:
            return 0
        if record or (finder is not None and (finder.role == PREDICTS or (
            trial.is_news() and trial.key % (1 + self.model.n_terms() // TERMS_PER_CHECK) == 0
        ))):
            self.check(trial)
        return 0
