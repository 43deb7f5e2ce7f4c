"""What the hybrid's parts share."""

cimport cython
from libc.math cimport INFINITY, isfinite

from bism._ext.core.arithmetic cimport log
from bism._ext.core.vector cimport real_vector
from bism._ext.engine.trial cimport new_trial

from time import perf_counter

cdef enum:
    MOST_POINTS = 10000
    MOST_SEEDS = 1000
    LEAST_SCALE = 64  # the models' fixed costs do not shrink below that
    GOALS_PER_EXTREME = 4  # one goal in so many aims at an end of the front

cdef double LEAST_WEIGHT = 1e-4  # of an objective, so that it still breaks ties


@cython.final
cdef class Commons:
    """What all parts know. It holds only values that have come back in their turn."""

    def __init__(self, Variables variables, Random random, bint noisy, bint costly):
        self.variables, self.n_bits, self.n_words = variables, variables.n_bits, variables.n_words
        self.random, self.noisy, self.costly, self.unreported = random, noisy, costly, []
        self.changes = Changes(variables, new_trial(NULL, self.n_bits))
        self.n_changes = self.changes.count
        self.scale = max(self.n_changes, LEAST_SCALE)
        self.findings, self.rules = Findings(), Rules(variables, random)
        self.front, self.slopes, self.seeds = Front(MOST_POINTS), Slopes(self.n_bits), []
        self.lowest, self.highest, self.first_objective = real_vector(), real_vector(), Goal()

    cdef bint see(self, Trial trial) except -1:
        """Returns whether the trial is a record."""
        cdef Py_ssize_t k
        cdef double value
        self.rules.see(trial)
        if self.rules.bind() and self.front.members and trial.is_news():
            self.rules.gauge(<Trial>self.front.members[0], trial.key)
        while self.n_objectives < trial.n_objectives:
            self.lowest.push_real(INFINITY)
            self.highest.push_real(-INFINITY)
            self.n_objectives += 1
        for k in range(trial.n_objectives):
            value = trial.objectives()[k]
            if isfinite(value):
                self.lowest.reals[k] = min(self.lowest.reals[k], value)
                self.highest.reals[k] = max(self.highest.reals[k], value)
        return not trial.repeated and self.front.offer(trial)

    cdef int add_seed(self, Trial trial) except -1:
        if len(self.seeds) >= MOST_SEEDS:
            del self.seeds[:MOST_SEEDS // 2]
        self.seeds.append(trial)
        return 0

    cdef int note_build(self, Workspace workspace, double started) except -1:
        seconds = perf_counter() - started
        self.unreported.append(
            (workspace.kind, seconds, workspace.bytes_allocated, workspace.peak_bytes)
        )
        return 0

    cdef Goal even_goal(self):
        """Equal weights over the objectives' ranges."""
        cdef Goal goal = Goal()
        cdef Py_ssize_t k
        cdef double span
        for k in range(self.n_objectives):
            span = self.highest.reals[k] / 2 - self.lowest.reals[k] / 2
            goal.weights.push_real(1 / span if span > 0 else 1)
        return goal

    cdef Goal draw_goal(self):
        """Random weights, at times nearly all on one objective."""
        if self.n_objectives < 2:
            return self.first_objective
        cdef Goal goal = self.even_goal()
        cdef Py_ssize_t k, favourite = self.random.below(GOALS_PER_EXTREME * self.n_objectives)
        for k in range(self.n_objectives):
            if favourite < self.n_objectives:
                goal.weights.reals[k] *= 1 if k == favourite else LEAST_WEIGHT
            else:
                goal.weights.reals[k] *= LEAST_WEIGHT - log(1 - self.random.uniform())
        return goal

    cdef Trial random_trial(self):
        cdef Trial trial = new_trial(NULL, self.n_bits)
        self.rules.draw(trial.bits)
        return trial

    cdef Trial any_leader(self):
        return self.front.members[self.random.below(len(self.front.members))]
