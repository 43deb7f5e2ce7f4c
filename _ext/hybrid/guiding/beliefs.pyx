"""What the guide believes of each objective and of the costly constraints, and what that promises.

The models hold a bounded number of evaluations, so a step's time and memory are bounded too.
"""

cimport cython
from libc.math cimport INFINITY, NAN, fabs, isfinite, sqrt

from bism._ext.core.arithmetic cimport normal_cdf, normal_density
from bism._ext.core.vector cimport int_vector, real_vector
from bism._ext.hybrid.goal cimport Goal
from bism._ext.workspace cimport Workspace

from time import perf_counter

cdef int LEAST_KEPT = 140, MOST_KEPT = 280  # evaluations; between them, one more a single change
cdef double ELITE = 0.6  # the share that is kept for being best; the rest keep the view wide
cdef int GROWTH = 6, MOST_GROWTH = 40  # training is due after a sixth more evaluations, or 40
cdef int MOST_PENDING = 32  # that the models know of; older ones are only kept from being repeated
cdef double MISFIT_MEMORY = 20  # evaluations
cdef double OFTEN = 0.4  # the share of failures that earns a model; until then a bad value does
cdef double CLEAR_GAIN = 0.03  # of the record's lead over the mean
cdef double BOLDNESS = 1.2  # times the deviations: fitted parameters make a model too sure
cdef double LEAST_SPAN = 0.1  # of a front, in deviations of the targets
cdef double LEAST_VARIANCE = 1e-12
cdef double PASS_MARK = 1e6  # the margin of a success that has no constraint to measure


cdef inline double expected_improvement(double lead, double deviation) noexcept:
    return lead * normal_cdf(lead / deviation) + deviation * normal_density(lead / deviation)


cdef inline bint is_feasible(Trial trial) noexcept:
    return trial.violation == 0


cdef bint dominates(Trial a, Trial b) noexcept:
    cdef Py_ssize_t k
    cdef bint better = False
    if a.violation != b.violation:
        return a.violation < b.violation
    for k in range(min(a.n_objectives, b.n_objectives)):
        if a.objectives()[k] < b.objectives()[k]:
            return False
        better |= a.objectives()[k] > b.objectives()[k]
    return better


@cython.final
cdef class Beliefs:
    def __init__(self, Commons commons):
        cdef Py_ssize_t i
        self.commons, self.trials, self.members = commons, [], []
        self.front, self.merits, self.n_kept = int_vector(), real_vector(), LEAST_KEPT
        for i in range(commons.variables.count):
            self.n_kept = min(MOST_KEPT, self.n_kept + commons.variables.n_levels(i) - 1)

    cdef int add(self, Trial trial, bint record) except -1:
        """Takes an evaluation, which may have failed."""
        cdef Trial first = self.trials[0] if self.trials else trial
        cdef Py_ssize_t k
        for k in range(min(first.n_objectives, trial.n_objectives) if is_feasible(trial) else 0):
            self.varied |= first.objectives()[k] != trial.objectives()[k]
        self.varied |= first.violation != trial.violation
        self.misfits += ((not is_feasible(trial)) - self.misfits) / MISFIT_MEMORY
        self.stall += 1
        if record and self.is_clear_gain(trial):
            self.stall, self.last_gain = 0, trial.fitness
        self.trials.append(trial)
        self.until_training -= 1
        if len(self.trials) >= 2 * self.n_kept:
            self.thin()
        return 0

    cdef bint is_clear_gain(self, Trial record) noexcept:
        cdef double lead = 0, count = 0
        cdef Trial trial
        for trial in self.trials:
            if is_feasible(trial) and isfinite(trial.fitness):
                lead, count = lead + record.fitness - trial.fitness, count + 1
        return self.commons.n_objectives > 1 or not (
            count * (record.fitness - self.last_gain) < CLEAR_GAIN * lead
        )

    cdef double rank(self, Trial trial) noexcept:
        """One more than the evaluations that beat it. A tie counts half."""
        cdef double rank = 1
        cdef Trial other
        for other in self.trials:
            if dominates(other, trial):
                rank += 1
            elif other is not trial and other.fitness == trial.fitness:
                rank += 0.5 * (other.violation == trial.violation)
        return rank

    cdef int thin(self) except -1:
        """Keeps the best, and an even sample of the rest."""
        cdef Py_ssize_t j, n_best = <Py_ssize_t>(ELITE * self.n_kept), n_rest = self.n_kept - n_best
        ranks = sorted([(self.rank(self.trials[j]), -j) for j in range(len(self.trials))])
        order = [j for _, j in ranks]
        rest = sorted(order[n_best:])
        kept = order[:n_best] + [rest[j * len(rest) // n_rest] for j in range(n_rest)]
        self.trials = [self.trials[-j] for j in sorted(kept, reverse=True)]
        self.until_training = 0
        return 0

    cdef int refresh(self, list pending) except -1:
        """Brings the models up to date."""
        cdef Belief belief
        cdef Workspace workspace
        if self.until_training <= 0 and len(self.trials) > self.n_kept:
            self.thin()
        self.read_values()
        if self.until_training <= 0:
            started, workspace = perf_counter(), Workspace("gaussian")
            self.n_taken = len(self.trials)
            self.until_training = max(1, min(MOST_GROWTH, self.n_taken // GROWTH))
            for belief in self.members:
                if self.commons.noisy:
                    belief.model.expect_noise()
                belief.train(self.trials, self.until_training + MOST_PENDING, workspace)
            self.commons.note_build(workspace, started)
        pending = pending[max(0, len(pending) - MOST_PENDING):]
        for belief in self.members:
            belief.update(self.trials, self.n_taken, pending, self.commons.noisy)
        self.n_taken = len(self.trials)
        if self.margin is not None:
            self.find_threshold()
        return self.find_front(self.n_taken + len(pending))

    cdef int read_values(self) except -1:
        cdef Py_ssize_t k
        cdef bint binding = self.misfits > OFTEN
        cdef Trial trial
        cdef Belief belief
        while len(self.members) < self.commons.n_objectives:
            self.members.append(Belief(self.commons.variables))
        for k in range(self.commons.n_objectives):
            belief = self.members[k]
            belief.values.size = 0
            for trial in self.trials:
                belief.values.push_real(trial.objectives()[k] if trial.n_objectives else NAN)
                binding |= trial.n_objectives > 0 and not is_feasible(trial)
        if binding and self.margin is None:
            self.margin, self.until_training = Belief(self.commons.variables), 0
            self.members.append(self.margin)
        return 0 if self.margin is None else self.read_margins()

    cdef int read_margins(self) except -1:
        """A trial's margin is the least of its costly constraints, each on its own scale."""
        cdef Vector scales = real_vector()
        cdef Py_ssize_t k, count
        cdef double margin, least
        cdef Trial trial
        for trial in self.trials:
            count = trial.n_outputs - trial.n_cheap - trial.n_objectives
            scales.resize(max(scales.size, count))
            for k in range(count):
                margin = trial.objectives()[trial.n_objectives + k]
                scales.reals[k] += fabs(margin) / len(self.trials) if isfinite(margin) else 0
        self.margin.values.size = 0
        for trial in self.trials:
            least = PASS_MARK if trial.n_objectives else -INFINITY
            for k in range(trial.n_outputs - trial.n_cheap - trial.n_objectives):
                margin = trial.objectives()[trial.n_objectives + k]
                if scales.reals[k] or margin:  # one that is always 0 says nothing
                    least = min(least, margin / (scales.reals[k] or 1))
            self.margin.values.push_real(least)
        return 0

    cdef int find_threshold(self) except -1:
        """Halfway across the gap, since a constraint may say no more than pass or fail."""
        cdef Py_ssize_t j
        cdef double target, passed = INFINITY, missed = -INFINITY
        for j in range(self.n_taken):
            target = self.margin.model.targets.reals[j]
            if is_feasible(self.trials[j]):
                passed = min(passed, target)
            else:
                missed = max(missed, target)
        if passed == INFINITY or missed == -INFINITY:
            self.threshold = missed if passed == INFINITY else passed - 1
        else:
            self.threshold = (passed + missed) / 2
        return 0

    cdef int find_front(self, Py_ssize_t n_rows) except -1:
        """The feasible rows that no other covers. A pending one counts as it is expected to be."""
        cdef Vector front = self.front
        cdef Py_ssize_t row, k
        cdef double low, high
        cdef Belief belief
        front.size = 0
        for row in range(n_rows):
            if row < self.n_taken and not is_feasible(self.trials[row]):
                continue
            if row >= self.n_taken and self.margin is not None:
                if not front.size or self.margin.levels.reals[row] < self.threshold:
                    continue
            for k in reversed(range(front.size)):
                if self.covers(row, front.ints[k]):
                    front.pop_at(k)
                elif self.covers(front.ints[k], row):
                    break
            else:
                front.push(row)
        for belief in self.members:
            low, high = INFINITY, -INFINITY
            for k in range(front.size):
                low = min(low, belief.levels.reals[front.ints[k]])
                high = max(high, belief.levels.reals[front.ints[k]])
            belief.span = max(LEAST_SPAN, high - low) if front.size > 1 else 1
        return 0

    cdef bint covers(self, Py_ssize_t a, Py_ssize_t b) noexcept:
        cdef Py_ssize_t k
        cdef double* levels
        for k in range(self.commons.n_objectives):
            levels = (<Belief>self.members[k]).levels.reals
            if levels[a] < levels[b]:
                return False
        return True

    cdef int draw_goal(self) except -1:
        """Weighs the beliefs at random, and gives each trial its merit by those weights."""
        cdef Goal goal = self.commons.draw_goal(), even = self.commons.even_goal()
        cdef Py_ssize_t j, k, n_objectives = self.commons.n_objectives
        cdef double total = 0
        cdef Belief belief
        self.merits.size = 0
        self.merits.resize(self.n_taken)
        for k in range(n_objectives):
            belief = self.members[k]
            belief.weight = goal.weight(k) / even.weight(k) / belief.span if n_objectives > 1 else 1
            belief.weight = belief.weight if isfinite(belief.weight) and self.front.size else 0
            total += belief.weight
            for j in range(self.n_taken):
                self.merits.reals[j] += belief.weight * belief.levels.reals[j]
        if self.margin is not None:  # what a unit of margin is worth is unknown, so it is drawn
            total *= 2 * self.misfits * self.commons.random.uniform()
            self.margin.weight = total if self.front.size else 1
        return 0

    cdef Trial ranked(self, Py_ssize_t rank):
        """The trial that so many others are ahead of. Of equals, the later is ahead."""
        cdef Vector merits = self.merits.copy()
        cdef Py_ssize_t j, best = 0, _place
        cdef double violation, least
        for _place in range(min(rank + 1, self.n_taken)):
            best, least = -1, INFINITY
            for j in range(self.n_taken):
                violation = (<Trial>self.trials[j]).violation
                if merits.reals[j] > -INFINITY and (best < 0 or violation < least or (
                    violation == least and merits.reals[j] >= merits.reals[best]
                )):
                    best, least = j, violation
            merits.reals[best] = -INFINITY
        return self.trials[best]

    cdef int forecast(self, const word* strings, Py_ssize_t count, bint as_gains) except -1:
        cdef Belief belief
        for belief in self.members:
            belief.means.resize(count)
            belief.variances.resize(count)
            belief.model.forecast(
                strings, count, as_gains, belief.means.reals, belief.variances.reals
            )
        return 0

    cdef double promise(self, Py_ssize_t candidate) noexcept:
        """The expected improvement on the front's member that is hardest to get past.

        It is measured in the objective where getting past is likeliest, as a share of the front's
        span, so filling a gap and extending an end count alike.
        """
        cdef Py_ssize_t member, k
        cdef double lead, deviation, hope, best_hope, least_hope = INFINITY, chance = 1
        cdef double best_lead = 0, best_deviation = 0, least_lead = 0, least_deviation = 1
        cdef Belief belief = self.margin
        if belief is not None:
            lead = belief.means.reals[candidate] - self.threshold
            deviation = sqrt(belief.variances.reals[candidate] + LEAST_VARIANCE)
            if not self.front.size:
                return expected_improvement(lead, deviation)
            chance = normal_cdf(lead / deviation)
        for member in range(self.front.size):
            best_hope = -INFINITY
            for k in range(self.commons.n_objectives):
                belief = <Belief>self.members[k]
                lead = belief.means.reals[candidate] - belief.levels.reals[self.front.ints[member]]
                deviation = BOLDNESS * sqrt(belief.variances.reals[candidate] + LEAST_VARIANCE)
                hope = (lead + deviation) / belief.span
                if hope > best_hope:
                    best_hope, best_lead = hope, lead / belief.span
                    best_deviation = deviation / belief.span
            if best_hope < least_hope:
                least_hope, least_lead, least_deviation = best_hope, best_lead, best_deviation
        return chance * expected_improvement(least_lead, least_deviation)
