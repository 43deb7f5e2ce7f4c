"""The best strings of a noisy run, and which of them to evaluate again.

A string that looked good once becomes a rival. The leaders are the strings with the best lower
bounds, and are reported by the values drawn after they stood out. A repeat goes to the rival with
the most expected improvement over the leaders, or to a leader.
"""

cimport cython
from libc.math cimport INFINITY, sqrt

from bism._ext.engine.noise cimport ENOUGH_DEGREES, ENOUGH_SAMPLES
from bism._ext.engine.trial cimport RESAMPLE

cdef enum:
    MOST_RIVALS = 24
    MOST_LEADERS = 500
    LEADERS_PER_CHANGE = 8  # a ranking costs the square of the leaders, so many wait for several
    # A stream of lucky strings would leave the leaders unmeasured, so some turns favour them.
    TURNS_PER_LEADER = 3
    FAVOUR = 3

# These are in deviations of the noise.
cdef double HOPE = 0.5  # a first value this close to the leaders makes a rival
cdef double DOUBT = 1.5  # a lower bound lies so many standard errors below the estimate
cdef double LONE_DOUBT = 4  # or so far below a lone value, which may be the luckiest of thousands
cdef double CLEAR_GAIN = 0.5
cdef double OUT_OF_REACH = 3.2  # standard errors, at which `expected_gain` ends

# These are repeats for each new string.
cdef double FIRST_SHARE = 1 / 8.0  # while the size of the noise is in doubt
cdef double CLIMBING_SHARE = 0.08  # the most while leaders are soon overtaken anyway
cdef double STUCK_SHARE = 0.3  # the most when they are not
cdef double LEAST_SHARE = 0.005  # keeps the measure of the noise current
cdef double SHARE_PER_STAKE = 3


cdef inline double expected_gain(double lead, double error) noexcept:
    """The mean of max(0, x) for a normal x, to within 0.02 errors."""
    cdef double closeness = max(0, 1 - max(lead, -lead) / error / OUT_OF_REACH)
    return max(0, lead) + 0.4 * error * (closeness * closeness) * (closeness * closeness)


cdef inline double in_deviations(double gap, double deviation, double if_equal) noexcept:
    if deviation > 0 and gap == gap:
        return gap / deviation
    return INFINITY if gap > 0 else -INFINITY if gap < 0 else if_equal


cdef bint passes(Trial trial, Front front) noexcept:
    """Whether the trial would join the front."""
    if not front.members:
        return True
    if trial.violation > 0:
        return trial.beats(<Trial>front.members[0])
    return not front.reaches(trial.objectives())


@cython.final
cdef class Leaders:
    def __init__(self):
        self.noise, self.tallies, self.leading = Noise(), {}, []
        self.front = self.bounds = self.estimates = self.hurdle = Front(MOST_LEADERS)
        self.best_bounds = Front(4 * MOST_LEADERS)

    cdef bint offer(self, Trial trial) except -1:
        """Takes any finished trial. Returns whether the leaders were ranked anew."""
        cdef Tally tally = self.tallies.get(trial.key)
        self.noise.fit(trial)
        if tally is not None and trial.origin == RESAMPLE:
            tally.n_out = max(0, tally.n_out - 1)
        if tally is None:
            if not trial.n_objectives or trial.origin == RESAMPLE:
                return False
            self.n_changes += self.admit(trial)
        elif trial.n_objectives:
            self.noise.learn(tally, trial)
            tally.add(trial)
            self.n_changes += 1
        else:
            tally.n_failed += 1
            if tally.n_failed > 1 + 4 * tally.n_fresh:  # it would use up the repeats for nothing
                del self.tallies[trial.key]
                self.n_changes += MOST_LEADERS
        if trial.origin != RESAMPLE and trial.n_objectives:
            self.n_seen += 1
            self.credit = min(2, self.credit + self.share())
        if self.n_changes <= len(self.leading) // LEADERS_PER_CHANGE:
            return False
        self.rank()
        return True

    cdef bint admit(self, Trial trial) except -1:
        """Takes a new string. Returns whether it may be a leader."""
        if self.leading:
            self.noise.watch(trial, (<Tally>self.leading[0]).mean)
        if not passes(self.noise.shifted(trial, HOPE), self.hurdle):
            return False
        cdef Tally tally = Tally(trial)
        tally.estimate = self.noise.estimate(tally)
        self.tallies[trial.key] = tally
        if passes(self.bound(tally), self.bounds):
            tally.stake = INFINITY  # so that it stays until it is ranked
            return True
        tally.stake = self.stake(tally)
        self.top_stake = max(self.top_stake, tally.stake)
        if len(self.tallies) > len(self.leading) + self.n_changes + 2 * MOST_RIVALS:
            self.cut_rivals()
        return False

    cdef double share(self) noexcept:
        """How many repeats a new string earns."""
        if self.noise.degrees < ENOUGH_DEGREES or self.noise.alert:
            return FIRST_SHARE
        cdef double stuck = min(1, 2.0 * (self.n_seen - self.gained_at) / self.n_seen)
        cdef double most = CLIMBING_SHARE + stuck * (STUCK_SHARE - CLIMBING_SHARE)
        cdef double least = LEAST_SHARE
        if self.leading and (<Tally>self.leading[0]).n_fresh < ENOUGH_SAMPLES:
            least = most / 10
        return max(least, min(most, SHARE_PER_STAKE * self.noise.weight() * self.top_stake))

    cdef Trial due(self):
        """The next string to evaluate again, if there is one."""
        cdef Tally tally, rival = None, chosen = None
        self.credit -= 1
        self.turn += 1
        for tally in self.tallies.values():
            if not tally.leads:
                if rival is None or tally.stake > rival.stake:
                    rival = tally
            elif chosen is None or tally.n_fresh + tally.n_out < chosen.n_fresh + chosen.n_out:
                chosen = tally
        if chosen is None or (rival is not None and self.goes_first(rival, chosen)):
            chosen = rival
        if chosen is None:
            return None
        chosen.n_out += 1
        chosen.stake = self.stake(chosen)
        cdef Trial trial = chosen.first.blank()
        trial.origin = RESAMPLE
        return trial

    cdef bint goes_first(self, Tally rival, Tally leader) noexcept:
        if self.noise.degrees < ENOUGH_DEGREES:
            return False
        if SHARE_PER_STAKE * self.noise.weight() * rival.stake <= LEAST_SHARE:
            return False  # the noise is too small to leave it anything to decide
        return rival.stake > self.stake(leader) * (1 if self.turn % TURNS_PER_LEADER else FAVOUR)

    cdef int rank(self) except -1:
        cdef list tallies = list(self.tallies.values())
        cdef Py_ssize_t place
        cdef Tally tally
        cdef Trial bound
        cdef bint thinned = self.front.thinned
        self.front, self.estimates = Front(MOST_LEADERS), Front(MOST_LEADERS)
        self.bounds, self.leading = Front(len(tallies)), []
        self.n_changes, self.top_stake, self.gained = 0, 0, False
        for place in range(len(tallies)):
            tally = tallies[place]
            tally.estimate, tally.leads = self.noise.estimate(tally), False
            bound = self.bound(tally)
            bound.lane = place
            self.bounds.offer(bound)
        if len(self.bounds.members) > MOST_LEADERS:
            self.bounds.limit = MOST_LEADERS
            self.bounds.thin()
        self.front.thinned = thinned or self.bounds.thinned
        for bound in self.bounds.members:
            tally = tallies[bound.lane]
            tally.leads = True
            self.leading.append(tally)
            self.front.offer(tally.mean)
            self.estimates.offer(tally.estimate)
            if self.noise.degrees >= ENOUGH_DEGREES and self.best_bounds is not None:
                if passes(self.noise.shifted(bound, -CLEAR_GAIN), self.best_bounds):
                    self.gained |= self.best_bounds.offer(bound)
        if self.gained:
            self.gained_at = self.n_seen
        # A lone value may be a freak, and must not turn the next best strings away meanwhile.
        self.hurdle = Front(MOST_LEADERS) if len(self.leading) == 1 else self.estimates
        for tally in tallies:
            if tally.n_fresh and self.hurdle is not self.estimates:
                self.hurdle.offer(tally.estimate)
            tally.stake = self.stake(tally)
            self.top_stake = max(self.top_stake, tally.stake)
        return self.cut_rivals()

    cdef int cut_rivals(self) except -1:
        cdef Tally tally
        if len(self.tallies) > len(self.leading) + self.n_changes + MOST_RIVALS:
            stakes = sorted([
                (-tally.stake, -tally.estimate.fitness, key)
                for key, tally in self.tallies.items() if not tally.leads
            ])
            for _, _, key in stakes[MOST_RIVALS + self.n_changes:]:
                del self.tallies[key]
        return 0

    cdef Trial bound(self, Tally tally):
        if not tally.n_fresh:
            return self.noise.shifted(tally.first, -LONE_DOUBT)
        return self.noise.shifted(tally.estimate, -DOUBT / sqrt(tally.n_fresh))

    cdef double stake(self, Tally tally) noexcept:
        """Its expected improvement on the leaders, with its repeats under way counted as made."""
        cdef Trial other, own = tally.estimate
        cdef double error = 1 / sqrt(1 + tally.n_fresh + tally.n_failed + tally.n_out)
        cdef double ahead, lead = OUT_OF_REACH
        cdef double* deviations = self.noise.deviations.reals
        cdef Py_ssize_t i, end = own.n_cheap + own.n_objectives
        if tally.leads:
            return expected_gain(0, error)
        for other in self.estimates.members:
            if other.violation == 0:
                ahead = -INFINITY
                for i in range(own.n_cheap, min(end, other.n_outputs)):
                    ahead = max(
                        ahead,
                        in_deviations(own.outputs[i] - other.outputs[i], deviations[i], -INFINITY),
                    )
                lead = min(lead, ahead)
        for i in range(own.n_outputs):
            if not own.n_cheap <= i < end:
                lead = min(lead, in_deviations(own.outputs[i], deviations[i], INFINITY))
        return expected_gain(lead, error) / (1 + tally.n_out)

    cdef list sure_means(self):
        """What the leaders can be trusted to reach, to be tested against a target."""
        cdef Trial mean
        cdef Tally tally
        cdef list sure = []
        for mean in self.front.members:
            tally = self.tallies[mean.key]
            if tally.n_fresh >= ENOUGH_SAMPLES:
                sure.append(mean)
            elif tally.n_fresh and self.noise.degrees >= ENOUGH_DEGREES:
                sure.append(self.noise.shifted(mean, -2 * LONE_DOUBT))
        return sure

    cdef Leaders copy(self):
        """A copy that can take more trials and be ranked, but keeps no track of gains."""
        cdef Leaders twin = Leaders.__new__(Leaders)
        cdef Tally tally
        twin.noise, twin.leading, twin.n_changes = self.noise.copy(), self.leading, self.n_changes
        twin.tallies = {key: tally.copy() for key, tally in self.tallies.items()}
        twin.front, twin.bounds, twin.estimates = self.front, self.bounds, self.estimates
        twin.hurdle, twin.n_seen = self.hurdle, self.n_seen
        return twin
