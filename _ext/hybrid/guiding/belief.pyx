"""The guide's model of one quantity: a Gaussian process on a warp of its values."""

cimport cython
from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, NAN, isfinite, isnan

from bism._ext.core.arithmetic cimport log
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport real_vector
from bism._ext.engine.trial cimport Trial
from bism._ext.gaussian.warp cimport N_WARPS, STRAIGHT, USUAL, warp

cdef int TRAINING_STEPS = 4  # of each training, which goes on from the last
cdef double FAILURE_BLUR = 0.5  # the variance of the value that stands in for a failure's

# The log likelihood by which another warp must beat the usual one. A search loses more by a few
# very bad values than their likelihood shows, so the straight warp must also win on each value.
cdef double WARP_DOUBT = 2.5, STRAIGHT_DOUBT = 0.05


@cython.final
cdef class Belief:
    def __init__(self, Variables variables):
        self.model = GaussianProcess(variables)
        self.outlook = Outlook(self.model)
        self.values, self.levels = real_vector(), real_vector()
        self.means, self.variances = real_vector(), real_vector()

    cdef int train(self, list trials, Py_ssize_t room, Workspace workspace) except -1:
        self.model.clear(len(trials) + room)
        workspace.add_bytes(self.model.n_bytes())
        self.place(trials, 0)
        self.model.train(TRAINING_STEPS, workspace)
        return self.choose_warp()

    cdef int choose_warp(self) except -1:
        """The one under which the values are most likely, at its best scale."""
        cdef Py_ssize_t j, kind
        cdef double likelihood, highest = -INFINITY, count = 0
        for j in range(self.values.size):
            count += isfinite(self.values.reals[j]) != 0
        for kind in range(N_WARPS):
            likelihood = warp(self.values, kind, self.model.targets.reals)
            likelihood -= count / 2 * log(self.model.condition() + DBL_MIN)
            likelihood -= WARP_DOUBT * (kind != USUAL) + STRAIGHT_DOUBT * count * (kind == STRAIGHT)
            if likelihood > highest:
                highest, self.warp = likelihood, kind
        return 0

    cdef int update(self, list trials, Py_ssize_t n_taken, list pending, bint noisy) except -1:
        """Takes in the new trials, and the pending strings at the values that it expects."""
        cdef GaussianProcess model = self.model
        cdef Py_ssize_t j
        cdef Trial trial
        model.truncate(n_taken)
        self.place(trials, n_taken)
        for trial in pending:
            model.targets.reals[model.distances.size] = NAN
            model.place(trial.bits, 0)
        model.factorize(NULL, NULL)
        model.condition()
        self.levels.resize(model.factor.size)
        for j in range(model.factor.size):
            self.levels.reals[j] = model.fitted(j) if noisy else model.targets.reals[j]
        return 0

    cdef int place(self, list trials, Py_ssize_t first) except -1:
        """Adds the trials from `first` on, and renews all targets, since the warp has moved."""
        cdef Py_ssize_t j
        cdef double blur
        for j in range(first, len(trials)):
            blur = FAILURE_BLUR if isnan(self.values.reals[j]) else 0
            self.model.place((<Trial>trials[j]).bits, blur)
        warp(self.values, self.warp, self.model.targets.reals)
        return 0
