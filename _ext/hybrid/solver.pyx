"""Optimizes the best polynomial at hand, and evaluates what it predicts to be an improvement.

That is the surrogate's while it is trusted, and else the regression's estimate. An estimate can be
wrong, so real evaluations also decide its near ties, and which pieces of its best string to keep.
The work is counted in steps, never in seconds, and is bounded by the evaluations made.
"""

cimport cython
from libc.math cimport INFINITY, sqrt

from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector, int_vector
from bism._ext.engine.front cimport Front
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport EXACT, SETTLED, Findings
from bism._ext.hybrid.part cimport FITS, PREDICTS, URGENT, Job
from bism._ext.workspace cimport Workspace

from time import perf_counter

cdef enum:
    SLICE = 1 << 20  # steps between two looks at the clock
    FEWEST_SWEEPS = 4
    MOST_DOUBLINGS = 12  # of a run's length
    RUNS_PER_REPORT = 4  # so that a string which the next run improves is seldom evaluated
    # Steps earned by each string proposed: while the model is learned, while the search on it
    # still pays, and from then on.
    WORK_PER_PROBE = 2000
    WORK_PER_CHANGE = 20  # the same for a small space
    WORK_PER_STRING = 300
    WORK_WHEN_STALLED = 30
    STALLED_AFTER = 20  # times the work up to the last gain
    # Past so many changes the last two grow with the square, as the search's difficulty does.
    LARGE_SPACE = 256
    MOST_LARGENESS = 4
    GRANT_PER_PROBE = 4  # times its strings' earnings, for an estimate with half the last's error
    ROUGH_SWEEPS = 30  # all that a rough estimate gets
    MOST_ESTIMATED_POINTS = 300  # of a front; each is evaluated, and errors make many seem new
    STRINGS_PER_TIE = 50  # fitted for each near tie that is evaluated

cdef double WORTH_GRAFTING = 0.3  # the most error of an estimate whose pieces are tried
cdef double FINAL_ERROR = 1e-4  # a closer estimate has the same best string, so earns no new search
cdef double TIE_WIDTH = 8  # in standard errors of a coefficient: a change moves many of them


@cython.final
cdef class Verify(Job):
    cdef Trial trial

    cdef Trial step(self, Trial outcome):
        cdef Solver solver = <Solver>self.part
        if outcome is None:
            solver.commons.rules.mend(self.trial.bits, NULL, solver.commons.random)
            return self.trial
        solver.n_out -= 1
        return None


@cython.final
cdef class Graft(Job):
    """Tries on the leader each piece in which the donor differs: a real partition crossover."""

    cdef Polynomial model
    cdef Trial donor
    cdef Vector marks, piece
    cdef Py_ssize_t variable

    cdef Trial step(self, Trial outcome):
        cdef Commons commons = self.part.commons
        cdef Variables variables = commons.variables
        cdef Trial leader = commons.front.members[0], trial = leader.blank()
        cdef Py_ssize_t i, member
        if outcome is None:
            self.marks, self.piece = int_vector(variables.count), int_vector()
            for i in range(variables.count):
                self.marks.ints[i] = (
                    variables.get(self.donor.bits, i) != variables.get(leader.bits, i)
                )
        while self.variable < variables.count and not self.marks.ints[self.variable]:
            self.variable += 1
        if self.variable == variables.count:
            return None
        self.model.gather(self.variable, self.marks, self.piece)
        for i in range(self.piece.size):
            member = self.piece.ints[i]
            variables.put(trial.bits, member, variables.get(self.donor.bits, member))
        commons.rules.mend(trial.bits, leader.bits, commons.random)
        return trial


@cython.final
cdef class Solver(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.role, self.predictions, self.ties_tried = PREDICTS, [], set()
        self.planner, self.error_at_grant = Planner(commons), INFINITY
        self.effort = min(max(1, commons.scale / LARGE_SPACE), MOST_LARGENESS)
        self.effort *= self.effort

    cdef double claim(self) noexcept:
        return URGENT if self.predictions or self.jobs or self.donor is not None else 0

    cdef Job start(self):
        cdef Verify verify
        cdef Graft graft
        if self.predictions:
            verify = Verify()
            verify.trial = self.predictions.pop()
            self.n_out += 1
            return verify
        graft = Graft()
        graft.model, graft.donor, self.donor = self.annealer.model, self.donor, None
        return graft

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        self.planner.see(trial)
        if record and self.annealer is not None and self.planner.n_searches:
            if self.annealer.model is self.commons.findings.model:
                self.annealer.front.offer(trial)
        cdef Findings findings = self.commons.findings
        if self.error_at_grant > FINAL_ERROR and not findings.trusted and (
            finder is not None and finder.role == FITS
        ):
            self.allowance += min(WORK_PER_PROBE, WORK_PER_CHANGE * self.commons.n_changes)
        elif not (findings.trusted or 0 < findings.estimate_error < SETTLED):
            return 0
        elif self.work - self.work_at_start > STALLED_AFTER * (
            self.work_at_gain - self.work_at_start
        ):
            self.allowance += WORK_WHEN_STALLED * self.effort
        else:
            self.allowance += WORK_PER_STRING * self.effort
        return 0

    cdef bint think(self) except -1:
        """Searches the model for a while, if it may. Returns whether it did."""
        cdef Py_ssize_t sweeps, before
        if self.predictions or self.n_out:
            return False
        if self.planner.think(self.predictions):
            return True
        cdef Polynomial model = self.subject()
        if model is None or self.planner.proved:
            return False
        if self.annealer is None or self.annealer.model is not model or (
            self.version != model.version
        ):
            self.renew(model)
        if self.is_spent():
            if self.ungrafted:
                self.ungrafted, self.donor = False, self.annealer.front.members[0]
            return False
        before = self.annealer.work
        if not self.running:
            # Luby-like lengths: a run twice as long comes half as often.
            self.n_runs += 1
            sweeps = FEWEST_SWEEPS * (min(self.n_runs & -self.n_runs, 1 << MOST_DOUBLINGS) - 1)
            self.annealer.begin(self.commons.draw_goal(), sweeps)
        self.running = not self.annealer.run(SLICE)
        self.work += self.annealer.work - before
        if self.work >= self.work_limit or not (self.running or self.n_runs % RUNS_PER_REPORT):
            self.collect()
        if self.ties_left and not self.running:
            self.try_tie()
        return True

    cdef bint is_spent(self) noexcept:
        """A grant is given back once the search has stalled."""
        if self.granted and self.work - self.work_at_start > (
            WORK_PER_PROBE * self.commons.findings.estimate_strings
            + STALLED_AFTER * (self.work_at_gain - self.work_at_start)
        ):
            self.granted, self.allowance = False, self.work
        return (
            self.work >= min(self.allowance, self.work_limit) or not self.annealer.free_changes.size
        )

    cdef int collect(self) except -1:
        cdef Trial trial
        for trial in self.annealer.front.members:
            if not trial.done:
                trial.done, self.work_at_gain = True, self.work
                self.predictions.append(trial.blank())
        return 0

    cdef int try_tie(self) except -1:
        """Once the search has stopped gaining, a run ends next to the best string."""
        cdef Trial trial = self.annealer.tie
        if trial is not None and self.work > 2 * self.work_at_gain - self.work_at_start:
            trial.fingerprint()
            if trial.key not in self.ties_tried:
                self.ties_tried.add(trial.key)
                self.predictions.append(trial.blank())
                self.ties_left -= 1
        return 0

    cdef Polynomial subject(self):
        cdef Findings findings = self.commons.findings
        return findings.model if findings.trusted and not findings.abandoned else findings.estimate

    cdef int renew(self, Polynomial model) except -1:
        cdef Commons commons = self.commons
        cdef double started = perf_counter()
        cdef Workspace workspace = Workspace("polynomial")
        self.work_limit, self.ties_left, self.ungrafted, self.granted = INFINITY, 0, False, False
        if model is commons.findings.estimate:
            self.open_estimate(model)
        else:
            self.annealer = Annealer(
                model, commons.findings.free_changes, commons.front.copy(), commons.random
            )
        workspace.add_bytes(self.annealer.n_bytes())
        commons.note_build(workspace, started)
        self.version, self.running = model.version, False
        return 0

    cdef int open_estimate(self, Polynomial estimate) except -1:
        """Its units are its own, so its front holds only predictions."""
        cdef Commons commons = self.commons
        cdef Findings findings = commons.findings
        cdef Front front = Front(MOST_ESTIMATED_POINTS)
        cdef double error = findings.estimate_error, n_strings = findings.estimate_strings
        cdef Py_ssize_t k
        estimate.base.done = True
        front.offer(estimate.base)
        self.annealer = Annealer(estimate, estimate.changes_that_count(), front, commons.random)
        self.work_at_start = self.work_at_gain = self.work
        self.ungrafted = commons.n_objectives == 1 and not commons.noisy and error < WORTH_GRAFTING
        self.ties_tried.clear()
        for k in range(commons.n_objectives):  # a smaller gain is only the coefficients' error
            self.annealer.tolerances.reals[estimate.base.n_cheap + k] += sqrt(
                max(error, EXACT) / n_strings
            )
        if error > SETTLED:
            self.error_at_grant = INFINITY
            self.n_runs, self.work_limit = 0, self.work + ROUGH_SWEEPS * estimate.members.size
            self.allowance = max(self.allowance, self.work_limit)
            return 0
        self.granted = True
        self.allowance = max(self.allowance, self.work + WORK_PER_PROBE * n_strings / 2)
        if max(error, FINAL_ERROR / 2) < self.error_at_grant / 2:
            self.error_at_grant, self.allowance = error, self.work + (
                GRANT_PER_PROBE * n_strings
                * min(WORK_PER_PROBE, WORK_PER_CHANGE * commons.n_changes)
            )
        if commons.n_objectives == 1 and error > EXACT and not commons.costly:
            self.annealer.leeway = TIE_WIDTH * sqrt(error / n_strings)
            self.ties_left = findings.estimate_strings // STRINGS_PER_TIE
        return 0
