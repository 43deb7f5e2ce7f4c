"""Fits one output as a sparse sum of products of features, behind an unknown curve and noise.

Each coefficient is set in turn to its posterior mean, given the rest. Its evidence is corrected for
the freedom that the whole fit has used, as in approximate message passing (Donoho, Maleki and
Montanari). So a term's score is fair even when there are nearly as many terms as strings.
"""

cimport cython


from bism._ext.core.arithmetic cimport exp
from bism._ext.core.vector cimport int_vector
from bism._ext.hybrid.polynomials.design cimport add_scaled, centre, floats, inner
from bism._ext.hybrid.polynomials.terms cimport Kind

cdef enum Phase:
    IDLE, PREDICTING, SCANNING, SWEEPING

cdef enum:
    SWEEPS_PER_SCAN = 2
    MOST_SCANS = 30  # for one set of strings
    MOST_TERMS = 50000
    # Steps of work: strings to a step of a pass over a column, and the rest for a term or string.
    STRINGS_PER_STEP = 8
    TERM_WORK = 30
    STRING_WORK = 10

PROMISING = 0.04

cdef double PROGRESS = 0.95  # it scans again if the last scan left at most this share of the error
# A firm term has this chance, and a squared z score that shows it does not rest on its prior alone.
cdef double FIRM_CHANCE = 0.3, FIRM_SCORE = 5
cdef double LEAST_CHANCE = 0.08  # of a term that stays; half of what it took to enter
# Terms per string, besides single features, by whether it has predicted anything yet.
cdef double MOST_TERMS_PER_STRING = 2, TERMS_ON_TRUST = 0.3
cdef double LEAP = 1e-4  # of the error; the last digits cost as much again, and can wait
cdef double MOST_FREEDOM = 0.9  # the corrections divide by what is left
cdef double UNEXPLAINED_TO_BEND = 0.4  # a poorer model would bend the curve toward its own faults
cdef double PRECISION = 1e-9  # the share of the variance that 32-bit floats blur


@cython.final
cdef class Fit:
    def __init__(self, Design design, bint straight):
        self.design, self.curve, self.terms = design, Curve(straight), Terms(design)
        self.scan, self.unexplained = Scan(self.terms), 1
        self.targets, self.residuals, self.predictions = int_vector(), int_vector(), int_vector()

    cdef Py_ssize_t n_bytes(self) noexcept:
        cdef Terms terms = self.terms
        return 4 * (3 * self.targets.size + self.curve.basis.size + terms.slots.size) + 8 * (
            2 * self.curve.values.size + terms.items.size + 2 * terms.links.size
        )

    cdef bint interacts(self) noexcept:
        """Whether interactions, no more firm ones than twice the features, hold most variance."""
        cdef double share = 0
        cdef Py_ssize_t i, count = 0
        cdef Term* term
        for i in range(self.terms.count):
            term = self.terms.at(i)
            if term.firm and term.order > 1:
                share += term.coefficient * term.coefficient
                count += 1
        return share > 0.5 and count < 2 * self.design.n_features

    cdef int begin(self) except -1:
        """Starts on the strings that the design has settled."""
        cdef Py_ssize_t i, n = self.design.n_strings
        self.n_fitted = self.targets.size
        self.targets.resize(n)
        self.residuals.resize(n)
        self.predictions.resize(n)
        for i in range(n):
            floats(self.residuals)[i] = -self.intercept
        self.curve.settle(n)
        self.work += STRING_WORK * n * self.curve.n_shapes
        self.phase, self.cursor, self.n_scans = PREDICTING if self.curve.n_shapes else IDLE, 0, 0
        return 0

    cdef bint run(self, Py_ssize_t work, Workspace workspace) except -1:
        """Goes on for about this much work. Returns whether the fit is finished."""
        cdef Py_ssize_t limit = self.work + work
        while self.phase != IDLE and self.work < limit:
            if self.phase == SCANNING:
                self.work += self.scan.run(limit - self.work, workspace)
                if self.scan.is_done():
                    self.terms.learn_priors(self.error)
                    self.phase, self.cursor, self.n_sweeps = SWEEPING, 0, 0
            elif self.cursor < self.terms.count:
                if self.phase == PREDICTING:
                    self.predict(self.terms.at(self.cursor))
                else:
                    self.update(self.terms.at(self.cursor))
                self.cursor += 1
                self.work += TERM_WORK + self.design.n_strings // STRINGS_PER_STEP
            elif self.phase == PREDICTING:
                self.judge()
            else:
                self.end_sweep()
        return self.phase == IDLE

    cdef void predict(self, Term* term) noexcept:
        term.norm = 0
        if term.coefficient:
            self.design.select(term.features, term.order)
            self.design.add_to(floats(self.residuals), -term.coefficient)

    cdef int judge(self) except -1:
        """Scores the predictions on the new strings, before it learns from them."""
        cdef Py_ssize_t i, old = self.n_fitted, n = self.design.n_strings
        cdef float* targets = floats(self.targets)
        cdef float* residuals = floats(self.residuals)
        for i in range(n):  # a new string's target is its prediction, until the curve says more
            targets[i] = targets[i] if i < old else -residuals[i]
            residuals[i] += targets[i]
        self.bend()
        cdef double total = inner(targets + old, targets + old, n - old)
        cdef double cross = inner(targets + old, residuals + old, n - old)
        cdef double predicted = total - 2 * cross + inner(residuals + old, residuals + old, n - old)
        self.explained = 0  # the squared correlation, since early fits are overconfident
        if total > cross and predicted > 0:
            self.explained = min(1, (total - cross) * (total - cross) / (total * predicted))
        # The new strings' residuals are not shrunk by the fit, and that suits this freedom.
        self.freedom *= old / <double>n
        self.measure()
        if not old:
            self.terms.learn_priors(self.error)
        self.unexplained_before, self.enough = self.unexplained, LEAP * self.unexplained
        return self.begin_scan()

    cdef void bend(self) noexcept:
        """Renews the targets, from what the model would predict for each string without it."""
        cdef Py_ssize_t i, n = self.design.n_strings
        cdef float* targets = floats(self.targets)
        cdef float* residuals = floats(self.residuals)
        cdef float* predictions = floats(self.predictions)
        cdef float inflation = 1 / (1 - self.freedom)
        for i in range(n):
            predictions[i] = targets[i] - inflation * residuals[i]
            residuals[i] -= targets[i]
        self.curve.follow(predictions if self.unexplained < UNEXPLAINED_TO_BEND else NULL, targets)
        add_scaled(residuals, targets, 1, n)
        self.intercept += centre(residuals, n)

    cdef int begin_scan(self) except -1:
        self.terms.review()
        cdef double share = TERMS_ON_TRUST
        if self.explained > PROMISING or self.unexplained < UNEXPLAINED_TO_BEND:
            share = MOST_TERMS_PER_STRING
        cdef Py_ssize_t room = <Py_ssize_t>(share * self.design.n_strings) + self.design.n_features
        self.scan.begin(floats(self.residuals), min(MOST_TERMS, room))
        self.phase = SCANNING
        self.n_scans += 1
        return 0

    cdef void update(self, Term* term) noexcept:
        cdef Py_ssize_t n = self.design.n_strings
        cdef Kind* kind = self.terms.kind(term.kind)
        if term.norm and not term.coefficient and self.n_sweeps:  # dropped by the last sweep
            return
        self.design.select(term.features, term.order)
        if not term.norm:
            term.norm = max(1e-9, self.design.norm())
        cdef double slack = 1 - self.freedom, old = term.coefficient
        cdef double pull = self.design.correlate(floats(self.residuals)) / term.norm
        cdef double estimate = old + pull / slack
        cdef double score = estimate * estimate * term.norm / (n * self.error)
        term.mean = kind.shrinkage * estimate
        term.chance = 1 / (1 + exp(-kind.log_odds - 0.5 * kind.shrinkage * score))
        term.firm = term.chance > FIRM_CHANCE and score > FIRM_SCORE
        cdef double slope = term.chance * kind.shrinkage  # of the posterior mean, in the estimate
        slope *= 1 + (1 - term.chance) * kind.shrinkage * score
        if term.chance < LEAST_CHANCE:
            term.coefficient = 0
        else:  # Newton's step, since the estimate moves with the coefficient
            term.coefficient += (term.chance * term.mean - old) / (1 + slope * (1 / slack - 1))
            self.freedom_sum += slope
        if term.coefficient != old:
            self.design.add_to(floats(self.residuals), old - term.coefficient)

    cdef int end_sweep(self) except -1:
        self.freedom = min(MOST_FREEDOM, self.freedom_sum / self.design.n_strings)
        self.freedom_sum, self.cursor = 0, 0
        self.n_sweeps += 1
        self.bend()
        self.measure()
        self.terms.learn_priors(self.error)
        self.work += TERM_WORK * self.terms.count + STRING_WORK * self.design.n_strings
        if self.n_sweeps < SWEEPS_PER_SCAN:
            return 0
        if self.n_scans < MOST_SCANS and (
            self.enough < self.unexplained < PROGRESS * self.unexplained_before
        ):
            self.unexplained_before = self.unexplained
            return self.begin_scan()
        self.phase = IDLE
        return 0

    cdef void measure(self) noexcept:
        """Generalized cross-validation."""
        cdef Py_ssize_t n = self.design.n_strings
        cdef double squares = inner(floats(self.residuals), floats(self.residuals), n)
        self.unexplained = max(PRECISION, squares / n / ((1 - self.freedom) * (1 - self.freedom)))
        self.error = self.unexplained / n
