"""Shares the evaluations out among the hybrid's parts, in proportion to their claims."""

cimport cython

from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector, int_vector, real_vector
from bism._ext.engine.search cimport Search
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.commons cimport Commons
from bism._ext.hybrid.constraints.recoding cimport Recoding, recoding_for
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.part cimport FITS, LEADING, URGENT, Job, Part

from bism.measuring import ModelBuild, report

cdef enum:
    NOVELTY_MEMORY = 1000  # strings

cdef double MOST_CREDIT = 2  # in strings, either way, so that a change of claims tells at once
# A part that mostly repeats itself costs no evaluations, but it does cost time. Its claim falls
# with the cube of its novelty from here, though never quite to nothing.
cdef double AMPLE_NOVELTY = 0.5, LEAST_NOVELTY = 0.05


@cython.final
cdef class Draw(Job):
    """A random point, for when no part has a string."""

    cdef Trial step(self, Trial outcome):
        return self.part.commons.random_trial() if outcome is None else None


@cython.final
cdef class Chance(Part):
    cdef Job start(self):
        return Draw()


@cython.final
cdef class Scheduler(Search):
    """`parts` holds their classes, and `builds` gets a `ModelBuild` for each model."""

    cdef Commons commons
    cdef readonly list parts
    cdef Part chance
    cdef Vector claims, credits
    cdef list lanes  # the job of each string that is out
    cdef Vector free_lanes
    cdef object builds
    cdef Recoding recoding  # which takes over the search, if the rules hold one-hot groups
    cdef bint recoding_tried

    def __init__(self, Variables variables, Random random, Py_ssize_t batch_size, bint noisy,
                 bint costly, builds, list parts):
        self.variables, self.n_bits, self.window = variables, variables.n_bits, batch_size
        self.commons, self.builds = Commons(variables, random, noisy, costly), builds
        self.parts, self.chance = [part(self.commons) for part in parts], Chance(self.commons)
        self.claims, self.credits = real_vector(len(parts)), real_vector(len(parts))
        self.free_lanes, self.lanes = int_vector(), []

    @property
    def blocks(self):
        """The polynomial's separate pieces while it is trusted, or else the hierarchy's groups."""
        cdef Findings findings = self.commons.findings
        if findings.trusted and not findings.abandoned:
            return findings.model.components()
        return None if findings.blocks is None else [list(block) for block in findings.blocks]

    @property
    def terms(self):
        """Each objective as a polynomial, if one has matched enough evaluations."""
        cdef Findings findings = self.commons.findings
        if not findings.checked or findings.abandoned:
            return None
        return findings.model.expanded()

    @property
    def terms_checked(self):
        return self.commons.findings.checked

    cdef list propose(self):
        while self.commons.unreported:
            report(*self.commons.unreported[0])
            self.builds.append(ModelBuild(*self.commons.unreported[0]))
            del self.commons.unreported[0]
        cdef Trial probe = self.commons.rules.next_probe() if self.has_constraints else None
        if probe is not None:
            return [probe]
        if not self.recoding_tried and self.commons.rules.is_settled():
            self.recode()
        if self.recoding is not None and not self.recoding.refuted:
            proposals = self.recoding.propose()
            self.busy = self.recoding.search.busy
            return proposals
        for part in self.parts:
            self.busy = (<Part>part).think()
            if self.busy:
                return []
        return [self.send(self.weigh_claims() or self.share_out())]

    cdef int recode(self) except -1:
        cdef Commons commons = self.commons
        cdef Recoding recoding = recoding_for(commons.rules.rows)
        if recoding is not None:
            recoding.search = Scheduler(
                recoding.inner, commons.random, self.window, commons.noisy, commons.costly,
                self.builds, [type(part) for part in self.parts],
            )
            recoding.search.has_constraints = True
            for trial in dict.fromkeys(commons.seeds + commons.front.members):
                recoding.welcome(trial)
        self.recoding, self.recoding_tried = recoding, True
        return 0

    cdef Job weigh_claims(self):
        """Fills `claims`, or returns an urgent job."""
        cdef Findings findings = self.commons.findings
        cdef double claim, novelty
        cdef Py_ssize_t i
        cdef Part part
        cdef Job job
        findings.model_leads = False
        for i in range(len(self.parts)):
            part = <Part>self.parts[i]
            claim = part.claim()
            if claim >= URGENT:
                job, claim = self.job_of(part), 0
                if job is not None:
                    return job
            if part.role == FITS and claim >= LEADING:
                findings.model_leads = True  # even its repeats teach it something
            else:
                novelty = min(1, LEAST_NOVELTY + part.novelty / AMPLE_NOVELTY)
                claim *= novelty * novelty * novelty
            self.claims.reals[i] = claim
        return None

    cdef Job share_out(self):
        """Each part earns credit by its claim, and the richest that has a string pays for it."""
        cdef double* credits = self.credits.reals
        cdef double* claims = self.claims.reals
        cdef double credit, total = 0
        cdef Py_ssize_t i, chosen = -1
        cdef Job job = None
        while job is None:
            chosen = -1
            for i in range(self.claims.size):
                if claims[i] and (chosen < 0 or credits[i] >= credits[chosen]):
                    chosen = i
            if chosen < 0:
                return self.job_of(self.chance)
            job = self.job_of(<Part>self.parts[chosen])
            if job is None:
                claims[chosen] = 0
        for i in range(self.claims.size):
            total += claims[i]
        for i in range(self.claims.size):
            credit = credits[i] + claims[i] / total - (i == chosen)
            credits[i] = min(MOST_CREDIT, max(-MOST_CREDIT, credit))
        return job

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
        self.commons.findings.proposed += 1
        job.part.spent += 1
        job.part.idle += 1
        return trial

    cdef int absorb(self, Trial trial) except -1:
        if self.recoding is not None:
            if self.recoding.absorb(trial):
                return 0
            if not trial.probing:
                self.recoding.welcome(trial)
        if trial.probing:
            return self.commons.rules.take(trial)
        cdef Job job = <Job>self.lanes[trial.lane]
        self.lanes[trial.lane] = None
        self.free_lanes.push(trial.lane)
        job.part.novelty += (trial.is_news() - job.part.novelty) / NOVELTY_MEMORY
        if self.announce(trial, job.part):
            job.part.idle = 0
        job.staged = job.step(trial)
        if job.staged is not None:
            job.part.jobs.append(job)
        return 0

    cdef int welcome(self, Trial trial) except -1:
        if self.recoding is not None:
            self.recoding.welcome(trial)
        self.announce(trial, None)
        if not trial.failed():
            self.commons.add_seed(trial)
        return 0

    cdef bint announce(self, Trial trial, Part finder) except -1:
        """Returns whether the trial is a record."""
        cdef bint record = self.commons.see(trial)
        for part in self.parts:
            (<Part>part).observe(trial, finder, record)
        return record

    cdef int turn_noisy(self) except -1:
        self.commons.noisy = True
        return 0 if self.recoding is None else self.recoding.search.turn_noisy()
