"""A run's evaluations in order, within a bound in bytes."""

cimport cython
from libc.math cimport NAN, isnan
from libc.string cimport memcmp, memcpy

from bism._ext.core.bits cimport mix, word, words_for
from bism._ext.core.vector cimport real_vector, word_vector
from bism._ext.engine.trial cimport RETRY

import numpy as np

LOG_BYTES = 32 * 2**20  # 233,000 rows of 1,000 bits and one objective


@cython.final
cdef class Log:
    """When it is full it keeps the best quarter of its rows and the latest quarter."""

    def __init__(self, Py_ssize_t max_bytes):
        self.strings, self.values, self.marks = word_vector(), real_vector(), word_vector()
        self.max_bytes = max_bytes

    def arrays(self, Py_ssize_t n_bits, Py_ssize_t n_objectives):
        """Copies of the packed strings, their objectives (NaN if failed), feasibility, numbers."""
        cdef Log late
        strings = array_of(self.strings, self.size, words_for(n_bits))
        values = np.full((self.size, n_objectives), np.nan)
        if self.n_objectives:
            values = array_of(self.values, self.size, n_objectives).view(np.float64)
        marks = array_of(self.marks, self.size, 1)[:, 0].view(np.int64)
        columns = strings, values, marks & 1 == 1, marks >> 1
        if not self.late:
            return columns
        late = Log(2**62)
        late.total = self.total - len(self.late)
        for trial in self.late:
            late.add(trial, None)
        return tuple(map(np.concatenate, zip(columns, late.arrays(n_bits, n_objectives))))

    cdef int add(self, Trial trial, Front front) except -1:
        cdef Py_ssize_t i
        if self.late is not None:
            self.late.append(trial)
            self.total += 1
            return 0
        if not self.n_words or trial.n_objectives > self.n_objectives:
            self.widen(trial)
        if trial.origin == RETRY and (not trial.n_objectives or self.heal(trial)):
            return 0
        if self.size >= self.most_rows:
            self.shed(front)
        if self.size == self.marks.capacity:
            self.marks.reserve(self.size + 1)
        if self.strings.capacity < self.strings.size + self.n_words:
            self.strings.reserve(self.strings.size + self.n_words)
        memcpy(self.strings.words + self.strings.size, trial.bits, 8 * self.n_words)
        for i in range(self.n_objectives):
            self.values.push_real(trial.objectives()[i] if trial.n_objectives else NAN)
        self.marks.words[self.size] = 2 * self.total + (trial.violation == 0)
        self.strings.size += self.n_words
        self.marks.size = self.size = self.size + 1
        self.total += 1
        return 0

    cdef bint heal(self, Trial trial) except -1:
        """Puts a second try's values in the row that failed. Returns false if there is none."""
        cdef Py_ssize_t step, row, width = self.n_objectives
        for step in range(self.size):
            row = (self.last_healed + step) % self.size  # retries come nearly in order
            if isnan(self.values.reals[row * width]) and not memcmp(
                self.strings.words + row * self.n_words, trial.bits, 8 * self.n_words
            ):
                if self.lent:
                    self.values, self.marks = self.values.copy(), self.marks.copy()
                memcpy(self.values.reals + row * width, trial.objectives(), 8 * width)
                self.marks.words[row] |= trial.violation == 0
                self.last_healed, self.lent = row, False
                return True
        return False

    cdef int widen(self, Trial trial) except -1:
        """Takes the shape of the rows from a trial. All that came before it have failed."""
        self.n_words, self.n_objectives = words_for(trial.n_bits), trial.n_objectives
        self.most_rows = max(4, self.max_bytes // (8 * (self.n_words + self.n_objectives + 1)))
        self.values = real_vector()
        for _ in range(self.size * self.n_objectives):
            self.values.push_real(NAN)
        return 0

    cdef int shed(self, Front front) except -1:
        cdef Py_ssize_t quarter = self.most_rows // 4
        strings = array_of(self.strings, self.size, self.n_words)
        values = array_of(self.values, self.size, self.n_objectives).view(np.float64)
        marks = array_of(self.marks, self.size, 1)
        kept = np.zeros(self.size, np.bool_)
        kept[self.size - quarter:] = True
        feasible = np.flatnonzero(marks[:, 0] & 1)
        for column in values.T:
            best = min(len(feasible), quarter // self.n_objectives)
            kept[feasible[highest(column[feasible], best)]] = True
        if self.n_objectives > 1:
            leading = [(<Trial>member).packed for member in front.members[:quarter]]
            keys = keys_of(np.frombuffer(b"".join(leading), np.uint64).reshape(-1, self.n_words))
            kept[np.flatnonzero(np.isin(keys_of(strings), keys))[:quarter]] = True
        self.strings, self.values, self.marks = [
            vector_of(rows[kept]) for rows in (strings, values, marks)
        ]
        self.size = self.marks.size
        return 0

    cdef Log snapshot(self):
        """The log as it is now, at a cost that does not grow with its size."""
        cdef Log twin = Log.__new__(Log)
        twin.strings, twin.values, twin.marks = self.strings, self.values, self.marks
        twin.n_words, twin.n_objectives = self.n_words, self.n_objectives
        twin.size, twin.total, twin.late = self.size, self.total, list(self.late or ())
        self.lent = True
        return twin


cdef object highest(values, Py_ssize_t count):
    """The positions of the `count` highest values, and of the earliest among equals."""
    if not count:
        return np.zeros(0, np.intp)
    least = np.partition(values, len(values) - count)[len(values) - count]
    return np.concatenate([np.flatnonzero(values > least), np.flatnonzero(values == least)])[:count]


def keys_of(const word[:, ::1] strings not None):
    """A 64-bit hash of each packed string."""
    keys = np.zeros(strings.shape[0], np.uint64)
    cdef word[::1] hashes = keys
    cdef Py_ssize_t row, i
    for row in range(strings.shape[0]):
        for i in range(strings.shape[1]):
            hashes[row] = mix(hashes[row] + strings[row, i] + 0x9E3779B97F4A7C15ULL)
    return keys


cdef object array_of(Vector vector, Py_ssize_t n_rows, Py_ssize_t width):
    rows = np.empty((n_rows, width), np.uint64)
    cdef word[:, ::1] view = rows
    if rows.size:
        memcpy(&view[0, 0], vector.words, 8 * n_rows * width)
    return rows


cdef Vector vector_of(rows):
    """A vector of an array's 8-byte items."""
    cdef const word[::1] items = rows.reshape(-1).view(np.uint64)
    cdef Vector vector = word_vector(items.shape[0])
    if vector.size:
        memcpy(vector.words, &items[0], 8 * vector.size)
    return vector
