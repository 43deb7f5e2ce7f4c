"""A Gaussian process over discrete variables (Rasmussen and Williams 2006, chapters 2 and 5).

Two strings at distance D, whose numbers of ones differ by m, have the covariance

    joint exp(-decay D - crowding m^2) + additive (greatest D - D) + CONSTANT.

The second term is a sum of effects of single variables, and the first lets them interact. m finds
a budget or a penalty that is folded into the value. Targets should have a deviation of about 1.
"""

cimport cython
from libc.math cimport fabs, sqrt
from libc.string cimport memcpy, memset

from bism._ext.core.arithmetic cimport dot, exp, log
from bism._ext.core.bits cimport count_ones, set_bit
from bism._ext.core.interrupt cimport poll
from bism._ext.core.vector cimport real_vector, word_vector
from bism._ext.gaussian.factor cimport PANEL

import numpy as np

cdef enum:
    FEWEST_COUNTED = 10  # bits; among fewer, the number of ones says nothing new
    MOST_POINTS = 4096  # for `fit`, which takes O(n^3) time
    STEPS_BETWEEN_POLLS = 5

# The normal priors on the parameters' logarithms, for d variables.
cdef double DECAY_TIMES_D = 3, DECAY_SPREAD = 1.5
cdef double JOINT_CENTRE = 0, JOINT_SPREAD = 1.5
cdef double ADDITIVE_TIMES_D = 5, ADDITIVE_SPREAD = 2
cdef double NOISE_CENTRE = -4.5, NOISY_CENTRE = -2, NOISE_SPREAD = 2
cdef double CROWDING_CENTRE = -2, CROWDING_SPREAD = 2.5
cdef double WEIGHT_SPREAD = 1.1
cdef double TAIL = 0.4  # widens that prior upwards, so that a few variables can matter far more
# Of an ordered variable's rough weight. A few values often have quirks of their own, but a grid of
# FINE values or more stands for a real number, whose effect is smooth.
cdef double COARSE_ROUGH_CENTRE = -0.5, FINE_ROUGH_CENTRE = -3, FINE = 64
cdef double CONSTANT = 0.01  # so small that unknown regions look average, and get explored
cdef double FARTHEST = 5  # spreads from the centre; it keeps the matrix well conditioned

# Rprop (Riedmiller and Braun 1993) needs only the gradient's signs, and so no line search.
cdef double FIRST_STEP = 0.3, LONGEST_STEP = 1, FASTER = 1.2, SLOWER = 0.5


@cython.final
cdef class GaussianProcess:
    """From Python: `fit`, then `predict`, `deviations` and `leave_one_out`, on packed strings."""

    def __init__(self, Variables variables not None):
        cdef Py_ssize_t i, d = variables.count
        self.variables, self.distances, self.factor = variables, Distances(variables), Factor()
        self.counted, self.scale = word_vector(variables.n_words), 1
        self.ones, self.targets, self.weights = real_vector(), real_vector(), real_vector()
        self.column, self.apart = real_vector(), real_vector()
        self.at_focus, self.panel = real_vector(), real_vector()
        self.centres, self.spreads = real_vector(N_SHARED + 2 * d), real_vector(N_SHARED + 2 * d)
        cdef double fineness
        cdef double* centres = self.centres.reals
        cdef double* spreads = self.spreads.reals
        for i in range(d):
            if variables.ordered(i):
                fineness = min(1, variables.size(i) / FINE)
                centres[N_SHARED + 2 * i] = COARSE_ROUGH_CENTRE + fineness * fineness * (
                    FINE_ROUGH_CENTRE - COARSE_ROUGH_CENTRE
                )
            spreads[N_SHARED + 2 * i] = spreads[N_SHARED + 2 * i + 1] = WEIGHT_SPREAD
            if variables.size(i) == 2:
                set_bit(self.counted.words, variables.offset(i))
                self.n_counted += 1
        if self.n_counted < FEWEST_COUNTED:
            self.counted.zero()
            self.n_counted = 0
        centres[DECAY], spreads[DECAY] = log(DECAY_TIMES_D / d), DECAY_SPREAD
        centres[JOINT], spreads[JOINT] = JOINT_CENTRE, JOINT_SPREAD
        centres[ADDITIVE], spreads[ADDITIVE] = log(ADDITIVE_TIMES_D / d), ADDITIVE_SPREAD
        centres[NOISE], spreads[NOISE] = NOISE_CENTRE, NOISE_SPREAD
        centres[CROWDING] = CROWDING_CENTRE - log(max(1, self.n_counted))
        spreads[CROWDING] = CROWDING_SPREAD
        self.blurs = real_vector()
        self.logs = self.centres.copy()
        self.adopt_parameters()

    def fit(self, const word[:, ::1] strings not None, values, Py_ssize_t steps=20):
        """Learns the parameters in `steps` steps, going on from the last fit. Returns itself."""
        cdef Py_ssize_t j, done, n = check_width(self.variables, strings)
        cdef const double[:] given = np.asarray(values, float)
        if not (0 < n == len(given) <= MOST_POINTS and np.isfinite(given).all()):
            raise ValueError(f"a fit takes 1 to {MOST_POINTS} strings, each with a finite value")
        with Workspace("gaussian") as workspace:
            self.clear(n)
            workspace.add_bytes(self.n_bytes())
            self.distances.move_focus(&strings[n - 1, 0])
            for j in range(n):
                self.place(&strings[j, 0], 0)
                self.targets.reals[j] = given[j]
            self.offset, self.scale = standardize(self.targets.reals, n)
            for done in range(0, max(1, steps), STEPS_BETWEEN_POLLS):
                poll()
                self.train(min(STEPS_BETWEEN_POLLS, steps - done), workspace)
        return self

    def predict(self, const word[:, ::1] strings not None):
        """The mean at each string. It is quickest if each differs little from the one before."""
        cdef Py_ssize_t j
        means = np.empty(check_width(self.variables, strings))
        cdef double[::1] view = means
        for j in range(len(means)):
            poll()
            self.distances.move_focus(&strings[j, 0])
            self.forecast(&strings[j, 0], 1, False, &view[j], NULL)
        return self.offset + self.scale * means

    def deviations(self, const word[:, ::1] strings not None):
        """How uncertain the function is at each string, noise aside."""
        cdef Py_ssize_t j, n = check_width(self.variables, strings)
        cdef double means[PANEL]
        variances = np.empty(n)
        cdef double[::1] view = variances
        for j in range(0, n, PANEL):
            poll()
            self.forecast(&strings[j, 0], min(PANEL, n - j), False, means, &view[j])
        return self.scale * np.sqrt(variances)

    def leave_one_out(self):
        """Each fitted value as the others predict it, under parameters that all have chosen."""
        cdef Py_ssize_t j
        means = np.empty(self.factor.size)
        for j in range(self.factor.size):
            self.factor.inverse_row(j, self.column.reals)
            means[j] = self.targets.reals[j] - self.weights.reals[j] / self.column.reals[j]
        return self.offset + self.scale * means

    @property
    def parameters(self):
        """Decay, joint, additive, noise and crowding; each variable's rough and smooth weight."""
        cdef Vector stored = self.distances.weights
        weights = np.array([stored.reals[i] for i in range(stored.size)])
        shared = self.decay, self.joint, self.additive, self.noise, self.crowding
        return shared, weights.reshape(-1, 2)

    cdef int clear(self, Py_ssize_t capacity) except -1:
        """Forgets the points, and keeps the parameters."""
        cdef Vector vector
        self.distances.clear(capacity)
        self.factor.clear(capacity)
        for vector in (self.ones, self.targets, self.weights, self.column, self.apart):
            vector.resize(self.factor.stride)
        self.blurs.resize(capacity)
        self.at_focus.resize(self.factor.stride)
        return self.panel.resize(PANEL * capacity)

    cdef Py_ssize_t n_bytes(self) noexcept:
        return sizeof(double) * (
            self.factor.rows.size + self.distances.positions.size + self.distances.strings.size
            + self.panel.size + 9 * self.factor.stride + 4 * self.logs.size
        )

    cdef void expect_noise(self) noexcept:
        self.centres.reals[NOISE] = NOISY_CENTRE

    cdef void place(self, const word* string, double blur) noexcept:
        """Adds a point, which counts from the next `factorize` or `train` on."""
        self.ones.reals[self.distances.size] = self.ones_in(string)
        self.blurs.reals[self.distances.size] = blur
        self.distances.append(string)

    cdef void truncate(self, Py_ssize_t size) noexcept:
        self.distances.size = min(self.distances.size, size)
        self.factor.size = min(self.factor.size, size)

    cdef void factorize(self, double* apart, double* joint) noexcept:
        """Takes in the points placed. If given room, it keeps two lower triangles, by rows."""
        cdef Py_ssize_t j
        cdef double noise
        cdef double* column = self.column.reals
        for j in range(self.factor.size, self.distances.size):
            self.distances.measure(self.distances.string(j), j, self.apart.reals)
            self.joint_part(self.apart.reals, self.ones.reals[j], j, column)
            if apart:
                memcpy(apart + j * (j - 1) // 2, self.apart.reals, j * sizeof(double))
                memcpy(joint + j * (j - 1) // 2, column, j * sizeof(double))
            self.add_additive_part(self.apart.reals, j, column)
            noise = self.noise + self.blurs.reals[j]
            self.factor.append(column, self.prior_variance() + noise, noise)

    cdef double condition(self) noexcept:
        """Follows a change of `targets`. Returns their squared length under the covariance."""
        cdef double* whitened = self.column.reals
        self.factor.whiten(self.targets.reals, whitened)
        self.factor.multiply_transposed(whitened, 1, 0, self.factor.size, self.weights.reals)
        return dot(whitened, whitened, self.factor.size)

    cdef int train(self, Py_ssize_t steps, Workspace workspace) except -1:
        """Moves the parameters towards their most probable values, and conditions on the result."""
        cdef Py_ssize_t _step, p, n = self.distances.size, count = self.logs.size
        cdef double* apart = <double*>workspace.take(n * n, sizeof(double))
        cdef double* joint = apart + n * n // 2
        cdef double* gradient = <double*>workspace.zeros(3 * count, sizeof(double))
        cdef double* previous = gradient + count
        cdef double* lengths = previous + count
        cdef double offset, slope, spread, widening
        for p in range(count):
            lengths[p] = FIRST_STEP
        for _step in range(steps):
            self.factor.size = 0
            self.factorize(apart, joint)
            self.condition()
            self.differentiate(apart, joint, gradient)
            for p in range(count):
                offset, spread = self.logs.reals[p] - self.centres.reals[p], self.spreads.reals[p]
                widening = TAIL * offset * offset if p >= N_SHARED and offset > 0 else 0
                slope = gradient[p] - offset / (spread * spread + widening)
                if slope * previous[p] > 0:
                    lengths[p] = min(LONGEST_STEP, lengths[p] * FASTER)
                elif slope * previous[p] < 0:
                    lengths[p] *= SLOWER
                previous[p] = slope
                # The prior alone would stop it after slope * spread^2.
                offset += min(lengths[p], fabs(slope) * spread * spread) * (1 if slope > 0 else -1)
                offset = max(-FARTHEST * spread, min(FARTHEST * spread, offset))
                self.logs.reals[p] = self.centres.reals[p] + offset
            self.adopt_parameters()
        workspace.release(apart)
        workspace.release(gradient)
        self.factor.size = 0
        self.factorize(NULL, NULL)
        self.condition()
        return 0

    cdef void adopt_parameters(self) noexcept:
        cdef double* logs = self.logs.reals
        cdef Py_ssize_t p
        self.decay, self.joint = exp(logs[DECAY]), exp(logs[JOINT])
        self.additive, self.noise = exp(logs[ADDITIVE]), exp(logs[NOISE])
        self.crowding = exp(logs[CROWDING])
        for p in range(self.distances.weights.size):
            if p % 2 == 0 or self.variables.ordered(p // 2):
                self.distances.weights.reals[p] = exp(logs[N_SHARED + p])
        self.distances.reweigh()

    cdef void differentiate(self, const double* apart, const double* joint,
                            double* gradient) noexcept:
        """The log likelihood's slope along each parameter's logarithm: tr((w w' - K^-1) dK) / 2."""
        cdef Py_ssize_t j, k, p
        cdef double* weights = self.weights.reals
        cdef double* ones = self.ones.reals
        cdef double* row = self.column.reals
        cdef double* slopes = self.apart.reals
        cdef double* summed_slopes = self.at_focus.reals
        cdef double diagonal = 0, total = 0, decay = self.decay, additive = self.additive
        memset(gradient, 0, self.logs.size * sizeof(double))
        self.at_focus.zero()
        for j in range(self.factor.size):
            self.factor.inverse_row(j, row)
            for k in range(j + 1):
                row[k] = weights[j] * weights[k] - row[k]
            diagonal += row[j] / 2
            for k in range(j):
                slopes[k] = -row[k] * (decay * joint[k] + additive)
                summed_slopes[k] += slopes[k]
                total += row[k]
            self.distances.pull_back(j, slopes, gradient + N_SHARED)
            gradient[ADDITIVE] -= additive * dot(row, apart, j)
            gradient[JOINT] += dot(row, joint, j)
            for k in range(j):
                row[k] *= joint[k]
                slopes[k] = (ones[j] - ones[k]) * (ones[j] - ones[k])
            gradient[DECAY] -= decay * dot(row, apart, j)
            gradient[CROWDING] -= self.crowding * dot(row, slopes, j)
            apart += j
            joint += j
        self.distances.pull_back_focus(summed_slopes, gradient + N_SHARED)
        total = additive * (total + diagonal)  # the slope along the greatest distance
        gradient[JOINT] += self.joint * diagonal
        gradient[NOISE] = self.noise * diagonal
        gradient[ADDITIVE] += total * self.distances.greatest
        for p in range(self.distances.weights.size):
            gradient[N_SHARED + p] += total * (1 + p % 2)
            gradient[N_SHARED + p] *= self.distances.weights.reals[p]

    cdef double ones_in(self, const word* string) noexcept:
        cdef Py_ssize_t k, ones = 0
        for k in range(self.variables.n_words):
            ones += count_ones(string[k] & self.counted.words[k])
        return ones

    cdef double sparsity(self, const word* string) noexcept:
        """From 1 if the counted bits are all 0, to -1 if all are 1."""
        return 1 - 2 * self.ones_in(string) / self.n_counted if self.n_counted else 0

    cdef void joint_part(self, const double* apart, double ones, Py_ssize_t count,
                         double* joint) noexcept:
        cdef Py_ssize_t j
        cdef const double* others = self.ones.reals
        cdef double height = self.logs.reals[JOINT], decay = self.decay, crowding = self.crowding
        for j in range(count):
            joint[j] = exp(
                height - decay * apart[j] - crowding * (ones - others[j]) * (ones - others[j])
            )

    cdef void add_additive_part(self, const double* apart, Py_ssize_t count,
                                double* column) noexcept:
        cdef Py_ssize_t j
        cdef double additive = self.additive
        cdef double constant = additive * self.distances.greatest + CONSTANT
        for j in range(count):
            column[j] += constant - additive * apart[j]

    cdef double* covariances(self, const word* string) noexcept:
        """With each point. They last until the next call."""
        cdef Py_ssize_t n = self.factor.size
        self.distances.measure(string, n, self.apart.reals)
        self.joint_part(self.apart.reals, self.ones_in(string), n, self.column.reals)
        self.add_additive_part(self.apart.reals, n, self.column.reals)
        return self.column.reals

    cdef double prior_variance(self) noexcept:
        return self.joint + self.additive * self.distances.greatest + CONSTANT

    cdef double gain_variance(self, double apart, double ones) noexcept:
        """Before any evidence, between strings that differ so in distance and in ones."""
        cdef double correlation = exp(-self.decay * apart - self.crowding * ones * ones)
        return 2 * (self.additive * apart + self.joint * (1 - correlation))

    cdef void forecast(self, const word* strings, Py_ssize_t count, bint as_gains, double* means,
                       double* variances) noexcept:
        """Of the value at each string, or of its gain over the focus. `variances` may be NULL."""
        cdef Py_ssize_t s, j, lane, n = self.factor.size
        cdef double explained[PANEL]
        cdef double apart, ones
        cdef double* column
        cdef const word* string
        if as_gains:
            column = self.covariances(self.distances.focus.words)
            memcpy(self.at_focus.reals, column, n * sizeof(double))
        for s in range(count):
            string, lane = strings + s * self.variables.n_words, s % PANEL
            column = self.covariances(string)
            for j in range(n if as_gains else 0):
                column[j] -= self.at_focus.reals[j]
            means[s] = dot(column, self.weights.reals, n)
            if not variances:
                continue
            variances[s] = self.prior_variance()
            if as_gains:
                apart = self.distances.from_focus(string)
                ones = self.ones_in(string) - self.ones_in(self.distances.focus.words)
                variances[s] = self.gain_variance(apart, ones)
            for j in range(n):
                self.panel.reals[j * PANEL + lane] = column[j]
            if lane == PANEL - 1 or s == count - 1:
                self.factor.explain(self.panel.reals, PANEL, explained)
                for j in range(lane + 1):
                    variances[s - lane + j] = max(0, variances[s - lane + j] - explained[j])


cdef Py_ssize_t check_width(Variables variables, const word[:, ::1] strings) except -1:
    if strings.shape[1] != variables.n_words:
        raise ValueError(f"strings of {strings.shape[1]} words cannot hold {variables.n_bits} bits")
    return strings.shape[0]


cdef (double, double) standardize(double* values, Py_ssize_t count) noexcept:
    """Gives finite values a mean of 0 and a deviation of 1. Returns the old mean and deviation."""
    cdef Py_ssize_t j
    cdef double largest = 0, mean = 0
    for j in range(count):
        largest = max(largest, fabs(values[j]))
    largest = largest or 1
    for j in range(count):
        values[j] /= largest  # so that no square overflows
        mean += values[j]
    mean /= count
    for j in range(count):
        values[j] -= mean
    cdef double deviation = sqrt(dot(values, values, count) / count) or 1
    for j in range(count):
        values[j] /= deviation
    return mean * largest, deviation * largest
