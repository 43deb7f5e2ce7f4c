"""Between trials and what the user sees, through the space."""

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from bism._ext.core.bits cimport pack_row, word, words_for
from bism._ext.engine.trial cimport new_trial, trials_from
from bism._ext.spaces.arrays cimport _import_array, data_of, is_bool_row

import numpy as np

_import_array()

cdef enum:
    MOST_MISSES = 16  # decoding so many points costs about as much as encoding one

cdef object empty = np.empty, ndarray = np.ndarray, MISSING = object()
cdef object WORD = np.dtype(np.uint64)


@cython.final
cdef class Points:
    def __init__(self, space, dtype):
        self.space, self.dtype, self.decoder = space, dtype, space.decoder(dtype)
        self.n_bits, self.is_bits = space.n_bits, space.is_bits

    def __reduce__(self):
        return Points, (self.space, self.dtype)

    cdef object one(self, Trial trial):
        return self.decoder.point(trial.bits)

    cdef object each(self, list trials):
        """As `ask` gives them."""
        if not self.is_bits:
            return [self.one(trial) for trial in trials]
        return self.batch(trials)

    cdef object batch(self, list trials):
        """As a vectorized function gets them."""
        if self.is_bits and len(trials) == 1:  # the costliest case, for each string
            return self.one(trials[0])[None]
        return self.space.batch(self.packed(trials), self.dtype)

    cdef str describe(self, Trial trial):
        return self.space.describe(self.packed([trial]))

    cdef tuple trials(self, object points, dict asked):
        """New trials of told points, and whether it was one point rather than a list.

        `asked` holds lists of the trials that are out. Encoding costs more than a search's step,
        so the usual cases go without it: one string, and dicts told as they were asked.
        """
        cdef Trial trial
        cdef bint alone = is_bool_row(points, 1, self.n_bits)
        if self.is_bits and (alone or is_bool_row(points, 2, self.n_bits)):
            trial = new_trial(NULL, self.n_bits)
            if pack_row(<uint8_t*>data_of(points), self.n_bits, trial.bits):
                return [trial], alone
        elif self.decoder.template is not None and type(points) in (dict, list):
            alone = type(points) is dict
            if trials := self.as_asked([points] if alone else points, asked):
                return trials, alone
        strings, alone = self.space.encode(points, "strings" if self.is_bits else "points")
        return trials_from(strings, self.n_bits), alone

    cdef list as_asked(self, list points, dict asked):
        """None unless the points are among the oldest that are out, and in their order."""
        cdef list trials = []
        cdef Py_ssize_t misses = 0
        for waiting in asked.values():
            if len(trials) == len(points) or misses > MOST_MISSES:
                break
            if same(points[len(trials)], self.one(waiting[0])):
                trials.append((<Trial>waiting[0]).blank())
            else:
                misses += 1
        return trials if len(trials) == len(points) else None

    cdef object packed(self, list trials):
        cdef Py_ssize_t n_words = words_for(self.n_bits)
        packed = empty((len(trials), n_words), WORD)
        cdef word* row = <word*>data_of(packed)
        for trial in trials:
            memcpy(row, (<Trial>trial).bits, 8 * n_words)
            row += n_words
        return packed


cdef bint same(object told, dict made) except -1:
    """Whether a told point is surely the one that the space made."""
    if type(told) is not dict or len(<dict>told) != len(made):
        return False
    for name, value in made.items():
        given = (<dict>told).get(name, MISSING)
        if given is value:
            continue
        if type(given) is not type(value):
            return False
        if isinstance(value, ndarray):
            if (given.shape, given.dtype, given.tobytes()) != (
                value.shape, value.dtype, value.tobytes()
            ):
                return False
        elif type(value) is list:
            if list(map(id, given)) != list(map(id, value)):
                return False
        elif type(value) is not int or given != value:
            return False
    return True
