"""Optimizes the trusted polynomial, and evaluates only what it predicts to be an improvement.

Its work is counted in steps, never in seconds, and is bounded by the evaluations made.
"""

cimport cython

from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.part cimport FITS, PREDICTS, URGENT, Job
from bism._ext.workspace cimport Workspace

from time import perf_counter

cdef enum:
    SLICE = 1 << 20  # steps between two looks at the clock
    FEWEST_SWEEPS = 4
    # Steps earned by each string proposed: while the model is learned, while the search on it
    # still pays, and from then on.
    WORK_PER_PROBE = 2000
    WORK_PER_CHANGE = 20  # the same for a small space
    WORK_PER_STRING = 300
    WORK_WHEN_STALLED = 50
    STALLED_AFTER = 100  # times the work up to the last gain


@cython.final
cdef class Verify(Job):
    cdef Trial trial

    cdef Trial step(self, Trial outcome):
        cdef Solver solver = <Solver>self.part
        if outcome is None:
            return self.trial
        solver.n_out -= 1
        return None


@cython.final
cdef class Solver(Part):
    def __init__(self, Commons commons):
        Part.__init__(self, commons)
        self.role, self.predictions, self.version = PREDICTS, [], -1
        self.planner = Planner(commons)

    cdef double claim(self) noexcept:
        return URGENT if self.predictions else 0

    cdef Job start(self):
        if not self.predictions:
            return None
        cdef Verify job = Verify()
        job.trial = self.predictions.pop()
        self.n_out += 1
        return job

    cdef int observe(self, Trial trial, Part finder, bint record) except -1:
        self.planner.see(trial)
        if record and self.annealer is not None and self.planner.n_searches:
            self.annealer.front.offer(trial)
        if not self.commons.findings.trusted:
            if finder is not None and finder.role == FITS:
                self.allowance += min(WORK_PER_PROBE, WORK_PER_CHANGE * self.commons.n_changes)
        elif self.work > STALLED_AFTER * self.work_at_gain:
            self.allowance += WORK_WHEN_STALLED
        else:
            self.allowance += WORK_PER_STRING
        return 0

    cdef bint think(self) except -1:
        """Searches the model for a while, if it may. Returns whether it did."""
        cdef Trial trial
        cdef Py_ssize_t sweeps, before
        if self.predictions or self.n_out:
            return False
        if self.planner.think(self.predictions):
            return True
        if self.work >= self.allowance or self.planner.proved:
            return False
        if not self.commons.findings.trusted or self.commons.findings.abandoned:
            return False
        if self.version != self.commons.findings.model.version:
            self.renew()
        before = self.annealer.work
        if not self.running:
            # Luby-like lengths: a run twice as long comes half as often.
            self.n_runs += 1
            sweeps = FEWEST_SWEEPS * (min(self.n_runs & -self.n_runs, 1 << 12) - 1)
            self.annealer.begin(self.commons.draw_goal(), sweeps)
        self.running = not self.annealer.run(SLICE)
        self.work += self.annealer.work - before
        if not self.running and self.n_runs % 4 == 0:
            for trial in self.annealer.front.members:
                if not trial.done:
                    trial.done, self.work_at_gain = True, self.work
                    self.predictions.append(trial.blank())
        return True

    cdef int renew(self) except -1:
        cdef Commons commons = self.commons
        cdef Findings findings = commons.findings
        cdef double started = perf_counter()
        cdef Workspace workspace = Workspace("polynomial")
        self.annealer = Annealer(
            findings.model, findings.free_changes, commons.front.copy(), commons.random
        )
        workspace.add_bytes(self.annealer.n_bytes())
        commons.note_build(workspace, started)
        self.version, self.running = findings.model.version, False
        return 0
