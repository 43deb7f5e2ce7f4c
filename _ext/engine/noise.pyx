"""What repeats tell: each string's mean, the size of the noise, and how much that size matters."""

cimport cython
from libc.math cimport NAN, fabs, isfinite, sqrt

from bism._ext.core.vector cimport real_vector
from bism._ext.engine.trial cimport new_trial

cdef double NOISE_MEMORY = 60  # repeats; the noise may change as the search moves on
cdef double LUCK_MEMORY = 16  # strings
cdef double STEP_MEMORY = 100  # strings
cdef double MOST_LUCK = 3  # deviations, which the luckiest of a thousand values has
cdef double CLEAR_STEP = 3  # deviations; a smaller step may be a tie
cdef double NO_ACCIDENT = 5  # deviations
cdef Py_ssize_t ALERT_REPEATS = 8  # two freak values so close together mean that the noise grew


@cython.final
cdef class Tally:
    def __init__(self, Trial first):
        self.first = self.mean = first

    cdef int add(self, Trial trial) except -1:
        """Welford's update, into new objects, since copies share the old ones."""
        cdef Vector squares = self.squares.copy() if self.n_fresh else real_vector()
        cdef double means[MOST_OUTPUTS]
        cdef Py_ssize_t i
        cdef double old, value
        self.n_fresh += 1
        squares.resize(trial.n_outputs)
        for i in range(trial.n_outputs):
            value = trial.outputs[i]
            old = self.mean.outputs[i] if self.n_fresh > 1 and i < self.mean.n_outputs else value
            if isfinite(value - old):
                means[i] = old + (value - old) / self.n_fresh
                squares.reals[i] += (value - old) * (value - means[i])
            else:
                means[i] = min(old, value)
        self.mean, self.squares = trial.blank(), squares
        self.mean.set_outputs(means, trial.n_cheap, trial.n_objectives, trial.n_outputs)
        self.mean.serial = self.first.serial
        self.mean.fingerprint()
        return 0

    cdef Tally copy(self):
        cdef Tally twin = Tally.__new__(Tally)
        twin.first, twin.mean, twin.squares = self.first, self.mean, self.squares
        twin.n_fresh, twin.n_failed, twin.n_out = self.n_fresh, self.n_failed, self.n_out
        twin.estimate, twin.stake, twin.leads = self.estimate, self.stake, self.leads
        return twin


@cython.final
cdef class Noise:
    """It is measured for each output: the objectives and the constraints."""

    def __init__(self):
        self.variances, self.deviations = real_vector(), real_vector()
        self.weights, self.n_steps = real_vector(), real_vector()
        self.luck = 1

    cdef int fit(self, Trial trial) except -1:
        """Makes room for the trial's outputs."""
        cdef Vector vector
        if trial.n_outputs > self.variances.size:
            for vector in (self.variances, self.deviations, self.weights, self.n_steps):
                vector.resize(trial.n_outputs)
        return 0

    cdef int learn(self, Tally tally, Trial repeat) except -1:
        """Takes a repeat that the tally does not hold yet."""
        cdef Py_ssize_t i, width = min(repeat.n_outputs, tally.mean.n_outputs)
        cdef double drop, square, deviation, n = max(1, tally.n_fresh), luck = -MOST_LUCK
        cdef bint freak = False, believed = self.alert > 0
        for i in range(width):
            drop, deviation = tally.mean.outputs[i] - repeat.outputs[i], self.deviations.reals[i]
            freak |= fabs(drop) > NO_ACCIDENT * deviation * sqrt(1 + 1 / n)
            if deviation > 0 and isfinite(drop) and not tally.n_fresh:
                luck = max(luck, min(drop / deviation, NO_ACCIDENT))
        self.alert = max(0, self.alert - 1)
        if freak and self.degrees >= ENOUGH_DEGREES:
            self.alert = ALERT_REPEATS
        if luck > -MOST_LUCK:
            self.luck = max(0, min(MOST_LUCK, self.luck + (luck - self.luck) / LUCK_MEMORY))
        # One freak value would swell the estimate, and so would the luck of first values.
        if self.degrees >= ENOUGH_DEGREES and not (believed if freak else tally.n_fresh):
            return 0
        self.degrees += 1
        for i in range(width):
            drop = tally.mean.outputs[i] - repeat.outputs[i]
            square = drop * drop * n / (n + 1)
            if isfinite(square):
                self.variances.reals[i] += (
                    (square - self.variances.reals[i]) / min(self.degrees, NOISE_MEMORY)
                )
            self.deviations.reals[i] = sqrt(self.variances.reals[i]) * (1 + 1.0 / self.degrees)
        return 0

    cdef int watch(self, Trial trial, Trial leader) except -1:
        """Takes a new string, to see how the noise compares with the steps between strings."""
        cdef Py_ssize_t i
        cdef double step, deviation
        cdef Trial previous = self.previous
        self.previous = trial
        if previous is None:
            return 0
        for i in range(min(trial.n_outputs, previous.n_outputs, leader.n_outputs)):
            deviation = self.deviations.reals[i]
            step = min(
                fabs(trial.outputs[i] - previous.outputs[i]),
                fabs(trial.outputs[i] - leader.outputs[i]),
            )
            if deviation > 0 and step > CLEAR_STEP * deviation:
                self.n_steps.reals[i] = min(self.n_steps.reals[i] + 1, STEP_MEMORY)
                # A tie passes for a step now and then, and must not outweigh the real steps.
                step = deviation / step
                if self.n_steps.reals[i] > 1:
                    step = min(step, 10 * self.weights.reals[i])
                self.weights.reals[i] += (step - self.weights.reals[i]) / self.n_steps.reals[i]
        return 0

    cdef double weight(self) noexcept:
        """How much the noise matters: 0 for none, and 1 if no step stands out from it."""
        cdef Py_ssize_t i
        cdef double most = 0
        for i in range(self.weights.size):
            if self.deviations.reals[i] > 0:
                most = max(most, CLEAR_STEP * self.weights.reals[i] if self.n_steps.reals[i] else 1)
        return most

    cdef Trial estimate(self, Tally tally):
        """The mean of all its values, after the first has lost the luck that is to be expected."""
        cdef Trial mean = tally.mean
        cdef double outputs[MOST_OUTPUTS]
        cdef Py_ssize_t i
        cdef double excess, deviation
        if not tally.n_fresh:
            return self.shifted(mean, -self.luck)
        for i in range(mean.n_outputs):
            outputs[i], deviation = mean.outputs[i], self.deviations.reals[i]
            if i < tally.first.n_outputs and isfinite(tally.first.outputs[i] - outputs[i]):
                excess = tally.first.outputs[i] - self.luck * deviation - outputs[i]
                outputs[i] += min(excess, MOST_LUCK * deviation) / (tally.n_fresh + 1)
        return with_outputs(mean, outputs)

    cdef Trial shifted(self, Trial trial, double deviations):
        """The trial's outputs, each raised by so many of its deviations, without the string."""
        cdef double outputs[MOST_OUTPUTS]
        cdef Py_ssize_t i
        for i in range(trial.n_outputs):
            outputs[i] = trial.outputs[i] + deviations * self.deviations.reals[i]
        return with_outputs(trial, outputs)

    cdef double standard_error(self, Tally tally, Py_ssize_t output) noexcept:
        cdef Py_ssize_t n = tally.n_fresh
        if n >= ENOUGH_SAMPLES:
            return sqrt(tally.squares.reals[output] / (n - 1) / n)
        return sqrt(self.variances.reals[output] / max(1, n)) if self.degrees else NAN

    cdef Noise copy(self):
        cdef Noise twin = Noise.__new__(Noise)
        twin.variances, twin.deviations = self.variances.copy(), self.deviations.copy()
        twin.weights, twin.n_steps = self.weights.copy(), self.n_steps.copy()
        twin.degrees, twin.luck, twin.previous = self.degrees, self.luck, self.previous
        twin.alert = self.alert
        return twin


cdef Trial with_outputs(Trial like, const double* outputs):
    cdef Trial trial = new_trial(NULL, 1)
    trial.set_outputs(outputs, like.n_cheap, like.n_objectives, like.n_outputs)
    trial.serial = like.serial
    return trial
