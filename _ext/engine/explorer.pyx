"""New strings for when the method has none: it is waiting, or it only repeats itself."""

cimport cython

from bism._ext.core.bits cimport word
from bism._ext.engine.trial cimport new_trial

cdef enum:
    VARIATIONS_TRIED = 8
    SWEEPABLE_POINTS = 1 << 26  # the cache cannot hold even a tenth of a larger space

cdef word SWEEP_STRIDE = 0x9E3779B1  # a larger prime, so it visits each point once, scattered


@cython.final
cdef class Explorer:
    def __init__(self, Variables variables not None, Random random):
        self.variables, self.random = variables, random

    cdef bint see(self, Trial trial) noexcept:
        if self.anchor is not None and not trial.beats(self.anchor):
            return False
        self.anchor = trial
        return True

    cdef Trial unseen(self, Trial near, Cache cache, dict pending):
        """A variation of `near` if one is found, else any new string. None if none is left."""
        cdef Variables variables = self.variables
        cdef Py_ssize_t attempt = 0, i, _move
        cdef bint sweepable = cache is not None and variables.n_points <= SWEEPABLE_POINTS
        cdef Trial trial
        while True:
            attempt += 1
            if near is not None and attempt <= VARIATIONS_TRIED:
                trial = near.blank()
                for _move in range(self.random.heavy_tailed(max(1, variables.count // 2))):
                    i = self.random.below(variables.count)
                    variables.put(
                        trial.bits, i, variables.other(i, variables.get(trial.bits, i), self.random)
                    )
                variables.canonical(trial.bits)
            else:
                trial = new_trial(NULL, variables.n_bits)
                if not sweepable or near is None and attempt == 1:
                    variables.draw(trial.bits, self.random)
                elif self.swept >= variables.n_points:
                    return None
                else:
                    self.swept += 1
                    variables.nth(self.swept * SWEEP_STRIDE % <word>variables.n_points, trial.bits)
            trial.fingerprint()
            if cache is None or not (cache.holds(trial) or trial.key in pending):
                return trial
