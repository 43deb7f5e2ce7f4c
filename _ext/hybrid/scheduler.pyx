"""Shares the evaluations out among the hybrid's parts, by what each has shown so far."""

cimport cython

from bism._ext.engine.search cimport Search
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.hierarchy cimport Hierarchy
from bism._ext.hybrid.marginals cimport Marginals
from bism._ext.hybrid.neighbours cimport Neighbours
from bism._ext.hybrid.part cimport Commons, Job, Part
from bism._ext.hybrid.pyramid cimport Pyramid
from bism._ext.hybrid.solver cimport Solver
from bism._ext.hybrid.surrogate cimport Surrogate
from bism._ext.hybrid.trades cimport Trades
from bism._ext.hybrid.walk cimport Walk
from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector, int_vector, real_vector

from bism.measuring import ModelBuild, report

cdef enum:
    SOLVER, SURROGATE, HIERARCHY, NEIGHBOURS, PYRAMID, MARGINALS, TRADES, WALK, N_PARTS

PARTS = (
    "solver", "surrogate", "hierarchy", "neighbours", "pyramid", "marginals", "trades", "walk"
)

cdef enum:
    WALK_ALONE = 256  # strings; no model repays its cost on a smaller budget
    NOVELTY_MEMORY = 1000  # strings

cdef double LEADING = 10  # the claim of a part whose turn it is; the pyramid's is 1
cdef double COUPLED = 0.25  # next to a limit it is 0.3 to 1, and in a sparse function about 0.02


@cython.final
cdef class Scheduler(Search):
    """`without` names parts to leave out, to measure what each earns."""

    cdef Commons commons
    cdef readonly list parts
    cdef Surrogate surrogate
    cdef Solver solver
    cdef Hierarchy hierarchy
    cdef Trades trades
    cdef Walk walk
    cdef Vector enabled, claims, credits
    cdef list lanes  # the job of each string that is out
    cdef Vector free_lanes
    cdef Py_ssize_t proposed, expanded_version
    cdef list expanded
    cdef object builds

    def __init__(self, Py_ssize_t n_bits, Random random, Py_ssize_t batch_size, bint noisy,
                 builds, without=()):
        commons = self.commons = Commons(n_bits, random, noisy)
        self.n_bits, self.window, self.builds = n_bits, batch_size, builds
        self.surrogate, self.hierarchy = Surrogate(commons), Hierarchy(commons)
        self.solver, self.walk = Solver(commons, self.surrogate), Walk(commons)
        self.trades = Trades(commons)
        neighbours = Neighbours(commons, "neighbours" not in without)
        self.parts = [
            self.solver, self.surrogate, self.hierarchy, neighbours, Pyramid(commons, neighbours),
            Marginals(commons), self.trades, self.walk,
        ]
        self.enabled, self.free_lanes, self.lanes = int_vector(), int_vector(), []
        self.claims, self.credits = real_vector(N_PARTS), real_vector(N_PARTS)
        for name in PARTS:
            self.enabled.push(name not in without)
        self.surrogate.abandoned |= not self.enabled.ints[SURROGATE]
        self.hierarchy.rounds = not self.enabled.ints[HIERARCHY]

    @property
    def blocks(self):
        """The polynomial's separate pieces while it is trusted, or else the hierarchy's groups."""
        if self.surrogate.trusted and not self.surrogate.abandoned:
            return self.surrogate.model.components()
        blocks = self.hierarchy.blocks
        return None if blocks is None else [list(block) for block in blocks]

    @property
    def terms(self):
        """Each objective as a polynomial, if the surrogate has proved exact."""
        if not self.surrogate.is_exact():
            return None
        model = self.surrogate.model
        if self.expanded_version != model.version + 1:
            self.expanded = [model.terms(k) for k in range(self.commons.n_objectives)]
            self.expanded_version = model.version + 1
        return self.expanded

    cdef void weigh_claims(self) noexcept:
        """The walk goes alone until it peaks. Then each model is tried in turn, cheapest first."""
        cdef double* claims = self.claims.reals
        cdef double novelty, scale = max(self.n_bits, 64)
        cdef Hierarchy hierarchy = self.hierarchy
        cdef Py_ssize_t i
        self.claims.zero()
        claims[WALK] = 0.02 + self.freshness(WALK, scale)
        if self.commons.noisy:
            claims[MARGINALS] = 20 if self.walk.noise > 0.4 * self.walk.signal else 0.3
            claims[WALK] = 1 if self.proposed < 20 * scale else 0.2
            claims[PYRAMID] = min(1, self.proposed / (100 * scale))
        elif self.walk.peaked and self.proposed >= WALK_ALONE:
            claims[SURROGATE] = self.surrogate_claim(scale)
            claims[TRADES] = self.trades_claim(scale, claims[SURROGATE] >= LEADING)
            # So short a climb means that single flips hide the trend, which averages still show.
            if claims[SURROGATE] < LEADING and 8 * self.walk.gains < self.n_bits:
                claims[MARGINALS] = 3 * LEADING * self.freshness(MARGINALS, scale)
            if hierarchy.variables is not None or hierarchy.bits_group:
                claims[HIERARCHY] = LEADING / (1.0 + hierarchy.rounds) ** 2
            elif not hierarchy.rounds and claims[SURROGATE] < LEADING:
                claims[HIERARCHY] = LEADING if self.proposed >= 8 * scale else 0
            if hierarchy.rounds:
                claims[PYRAMID] = claims[NEIGHBOURS] = 1
                claims[MARGINALS] += 0.1 * self.freshness(MARGINALS, 50 * scale)
        for i in range(N_PARTS):
            claims[i] *= self.enabled.ints[i]
            # A part that mostly repeats itself costs no evaluations, but it does cost time.
            if i != SURROGATE or claims[i] < LEADING:
                novelty = min(1, 0.05 + 2 * (<Part>self.parts[i]).novelty)
                claims[i] *= novelty * novelty * novelty

    cdef double surrogate_claim(self, double scale) noexcept:
        cdef Surrogate surrogate = self.surrogate
        if surrogate.abandoned or surrogate.lacks_base():
            return 0
        if surrogate.trusted:
            return 0.01
        if surrogate.model is None or surrogate.spent < 4 * scale:
            return LEADING
        if surrogate.model.mostly_pairs() and surrogate.spent < scale * scale:
            return 2 * LEADING
        if surrogate.is_sparse() and surrogate.spent < 40 * scale:
            return 2 * LEADING
        if not self.hierarchy.rounds or surrogate.is_dense() or surrogate.spent > 300 * scale:
            return 0.1
        return 1 if self.hierarchy.bits_group else LEADING

    cdef double trades_claim(self, double scale, bint surrogate_leads) noexcept:
        """Next to a limit the models see only the cliff, so trades go first while they pay."""
        cdef Trades trades = self.trades
        if self.surrogate.trusted or (surrogate_leads and self.surrogate.is_linear()):
            return 0
        cdef double fit = min(1, trades.coupling() / COUPLED)
        cdef double horizon = 4 * fit * scale + (trades.spent - trades.idle) / 4.0
        return fit * (0.5 + 30 * LEADING * fit * fit * self.freshness(TRADES, horizon))

    cdef double freshness(self, Py_ssize_t index, double horizon) noexcept:
        """Falls from 1 as the part goes on without a record."""
        return 1 / (1 + (<Part>self.parts[index]).idle / horizon) ** 2

    cdef list propose(self):
        while self.commons.unreported:
            report(*self.commons.unreported[0])
            self.builds.append(ModelBuild(*self.commons.unreported[0]))
            del self.commons.unreported[0]
        self.busy = self.solver.think()
        if self.busy:
            return []
        if self.solver.predictions:
            return [self.send(self.job_of(self.solver))]
        # Each part earns credit by its claim, and the richest that has a string pays one for it.
        cdef double* credits = self.credits.reals
        cdef double* claims = self.claims.reals
        cdef double total = 0
        cdef Py_ssize_t i, chosen = WALK
        cdef Job job = None
        self.weigh_claims()
        while job is None:
            chosen = WALK  # which always has one
            for i in range(N_PARTS):
                if claims[i] and credits[i] >= credits[chosen]:
                    chosen = i
            job = self.job_of(self.parts[chosen])
            if job is None:
                claims[chosen] = 0
        for i in range(N_PARTS):
            total += claims[i]
        for i in range(N_PARTS):
            credits[i] = min(2, max(-2, credits[i] + claims[i] / (total or 1) - (i == chosen)))
        return [self.send(job)]

    cdef Job job_of(self, Part part):
        """Its oldest job with a string ready, or else a new one."""
        if part.jobs:
            return part.jobs.pop(0)
        cdef Job job = part.start()
        if job is not None:
            job.part = part
            job.staged = job.step(None)
        return None if job is None or job.staged is None else job

    cdef Trial send(self, Job job):
        cdef Trial trial = job.staged
        if not self.free_lanes.size:
            self.free_lanes.push(len(self.lanes))
            self.lanes.append(None)
        trial.lane = self.free_lanes.pop_at(self.free_lanes.size - 1)
        self.lanes[trial.lane] = job
        self.proposed += 1
        job.part.spent += 1
        job.part.idle += 1
        self.solver.earn(job.part)
        return trial

    cdef int absorb(self, Trial trial) except -1:
        cdef Job job = self.lanes[trial.lane]
        self.lanes[trial.lane] = None
        self.free_lanes.push(trial.lane)
        cdef bint novel = not trial.repeated and (trial.n_objectives > 0 or trial.failed())
        job.part.novelty += (novel - job.part.novelty) / NOVELTY_MEMORY
        if self.commons.see(trial):
            job.part.idle = 0
            self.announce(trial, job.part)
        elif novel and job.part is not self.surrogate:
            self.surrogate.spot_check(trial)
        job.staged = job.step(trial)
        if job.staged is not None:
            job.part.jobs.append(job)
        return 0

    cdef int welcome(self, Trial trial) except -1:
        if self.commons.see(trial):
            self.announce(trial, None)
        if not trial.failed():
            self.commons.add_seed(trial)
        return 0

    cdef int announce(self, Trial record, Part finder) except -1:
        cdef Part part
        for part in self.parts:
            if part is not finder:
                part.follow(record)
        return 0
