"""The walk's point with every move that did well, before that string has been evaluated.

Several moves are out at once, so gains come back from slightly older strings. The next moves go
on from all of them together, and are measured against the sum of their effects. A prediction is
only ever a yardstick: no result holds one.
"""

cimport cython
from libc.math cimport isfinite

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport real_vector


cdef Trial copy_of(Trial trial):
    cdef Trial twin = trial.blank()
    twin.copy_outputs(trial)
    return twin


cdef int shift(Trial trial, Trial start, Trial end) except -1:
    """Adds end - start to the trial's outputs, or clears them if one of the three lacks any."""
    cdef Vector outputs = real_vector(trial.n_outputs)
    cdef Py_ssize_t k
    cdef bint known = start.n_outputs == end.n_outputs == trial.n_outputs
    known &= start.n_objectives == end.n_objectives == trial.n_objectives
    for k in range(trial.n_outputs if known else 0):
        outputs.reals[k] = trial.outputs[k] + (end.outputs[k] - start.outputs[k])
        known &= isfinite(outputs.reals[k])
    if not known:
        return trial.set_outputs(NULL, 0, 0, 0)
    return trial.set_outputs(outputs.reals, trial.n_cheap, trial.n_objectives, trial.n_outputs)


@cython.final
cdef class Hope:
    def __init__(self):
        self.lent = []

    cdef int rest_at(self, Trial trial) except -1:
        self.point = copy_of(trial)
        return 0

    cdef Trial lend(self):
        cdef Trial copy = copy_of(self.point)
        self.lent.append(copy)
        return copy

    cdef int take_back(self, Trial copy) except -1:
        if self.lent and copy in self.lent:
            self.lent.remove(copy)
        return 0

    cdef int add(self, Trial base, Trial outcome, Vector moved, Variables variables,
                 bint overrules) except -1:
        """Takes in a good move. Where another has changed the variable, it must overrule that."""
        cdef Py_ssize_t i, variable
        cdef word* bits = self.point.bits
        cdef bint clashes = False
        if base.same_bits(self.point):
            return self.rest_at(outcome)
        for i in range(moved.size):
            variable = moved.ints[i]
            clashes |= variables.get(bits, variable) != variables.get(base.bits, variable)
        if clashes and not overrules:
            return 0
        for i in range(moved.size):
            variables.put(bits, moved.ints[i], variables.get(outcome.bits, moved.ints[i]))
        if clashes:
            return self.point.set_outputs(NULL, 0, 0, 0)
        return shift(self.point, base, outcome)

    cdef int correct(self, Trial predicted, Trial outcome) except -1:
        """A copy has been evaluated, and the later ones are probably off by as much."""
        cdef Trial copy
        for copy in [self.point, *self.lent]:
            if copy.same_bits(outcome):
                copy.copy_outputs(outcome)
            else:
                shift(copy, predicted, outcome)
        return 0
