"""New strings for when the method has none: it is waiting, or it only repeats itself."""

cimport cython

from bism._ext.core.bits cimport flip_bit, last_word_mask
from bism._ext.engine.trial cimport new_trial

cdef enum:
    VARIATIONS_TRIED = 8
    SWEEPABLE_BITS = 26  # the cache cannot hold even a tenth of a larger space


@cython.final
cdef class Explorer:
    def __init__(self, Py_ssize_t n_bits, Random random):
        self.n_bits, self.random = n_bits, random

    cdef bint see(self, Trial trial) noexcept:
        if self.anchor is not None and not trial.beats(self.anchor):
            return False
        self.anchor = trial
        return True

    cdef Trial unseen(self, Trial near, Cache cache, dict pending):
        """A variation of `near` if one is found, else any new string. None if none is left."""
        cdef Py_ssize_t attempt = 0, _flip
        cdef Trial trial
        while True:
            attempt += 1
            if near is not None and attempt <= VARIATIONS_TRIED:
                trial = near.blank()
                for _flip in range(self.random.heavy_tailed(max(1, self.n_bits // 2))):
                    flip_bit(trial.bits, self.random.below(self.n_bits))
            else:
                trial = new_trial(NULL, self.n_bits)
                if self.n_bits > SWEEPABLE_BITS or cache is None or near is None and attempt == 1:
                    self.random.fill(trial.bits, self.n_bits)
                elif self.swept >> self.n_bits:
                    return None
                else:
                    # An odd factor visits every string once, in a scattered order.
                    self.swept += 1
                    trial.bits[0] = self.swept * 0x9E3779B1ULL & last_word_mask(self.n_bits)
            trial.fingerprint()
            if cache is None or not (cache.holds(trial) or trial.key in pending):
                return trial
