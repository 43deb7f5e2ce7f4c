"""The best strings so far: one for a single objective, the non-dominated ones for several."""

cimport cython
from libc.math cimport fabs
from libc.string cimport memcpy, memmove

from bism._ext.rounding cimport at_least, covers
from bism._ext.vector cimport real_vector

import numpy as np


cdef inline bint scan_covers(const double* a, const double* b, Py_ssize_t width) noexcept:
    """`covers`, behind a test with no branch to mispredict that settles nearly every case."""
    cdef Py_ssize_t i
    cdef bint behind = False
    for i in range(1, width):
        behind |= b[i] - a[i] > 1e-13 * fabs(b[i])
    return not behind and covers(a, b, width)


@cython.final
cdef class Front:
    """Members fall by their first objective. Until one is feasible, it holds the least violating.

    Of two strings with the same values, the one offered first stays.
    """

    def __init__(self, Py_ssize_t limit):
        self.members = []
        self.points = real_vector()
        self.limit = limit

    cdef bint offer(self, Trial trial) except -1:
        """Returns whether the trial joined."""
        cdef Trial held
        if trial.failed():
            return False
        if trial.n_objectives > 1 and trial.violation == 0:
            if not self.points.size:
                self.members.clear()
                self.n_objectives = trial.n_objectives
            elif self.reaches(trial.objectives()):
                return False
            self.insert(trial)
            if len(self.members) > self.limit:
                self.thin()
            return True
        if self.members:
            held = <Trial>self.members[0]
            if held.beats(trial) or (not trial.beats(held) and held.serial <= trial.serial):
                return False
        self.members = [trial]
        return True

    cdef bint reaches(self, const double* point) noexcept:
        """Whether a feasible member equals or dominates the point."""
        cdef Py_ssize_t row, width = self.n_objectives
        cdef Trial held
        if not self.points.size:
            if not self.members:
                return False
            held = <Trial>self.members[0]
            return held.violation == 0 and at_least(held.fitness, point[0])
        for row in reversed(range(self.place(point[0]))):
            if scan_covers(self.points.reals + row * width, point, width):
                return True
            if width == 2:  # the second objective only falls from here
                break
        return False

    cdef Front copy(self):
        cdef Front twin = Front(self.limit)
        twin.members, twin.points = self.members.copy(), self.points.copy()
        twin.n_objectives, twin.thinned = self.n_objectives, self.thinned
        return twin

    cdef Py_ssize_t place(self, double first_objective) noexcept:
        """How many members are at least this good in the first objective."""
        cdef Py_ssize_t middle, low = 0, high = len(self.members)
        while low < high:
            middle = (low + high) // 2
            if at_least(self.points.reals[middle * self.n_objectives], first_objective):
                low = middle + 1
            else:
                high = middle
        return low

    cdef int insert(self, Trial trial) except -1:
        """Adds a trial that no member covers, and drops the members that it covers."""
        cdef Py_ssize_t width = self.n_objectives, size = len(self.members)
        cdef Py_ssize_t row, start = self.place(trial.fitness)
        cdef double* point = trial.objectives()
        self.points.reserve((size + 1) * width)
        cdef double* rows = self.points.reals
        while start and at_least(point[0], rows[(start - 1) * width]):
            start -= 1
        row = start
        while row < size:
            if scan_covers(point, rows + row * width, width):
                size -= 1
                del self.members[row]
                memmove(rows + row * width, rows + (row + 1) * width, 8 * (size - row) * width)
            elif width == 2:
                break
            else:
                row += 1
        self.members.insert(start, trial)
        memmove(rows + (start + 1) * width, rows + start * width, 8 * (size - start) * width)
        memcpy(rows + start * width, point, 8 * width)
        self.points.size = (size + 1) * width
        return 0

    cdef int thin(self) except -1:
        cdef Py_ssize_t width = self.n_objectives, row = 0
        cdef Trial member
        points = np.asarray(<double[:len(self.members), :width]>self.points.reals)
        self.members = [self.members[kept] for kept in even_sample(points, 4 * self.limit // 5)]
        for member in self.members:
            memcpy(self.points.reals + row * width, member.objectives(), 8 * width)
            row += 1
        self.points.size = row * width
        self.thinned = True
        return 0


def even_sample(points, most):
    """The extremes, and one point in each cell of the finest grid that leaves about `most`."""
    finite = np.nan_to_num(points) / 2  # so that no difference overflows
    spans = np.ptp(finite, axis=0)
    unit = (finite - finite.min(axis=0)) / np.where(spans > 0, spans, 1)
    cell_hash = np.cumprod(np.full(points.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    coarse, fine, kept = 0.0, 50.0, [0]  # log2 of the cells along an axis
    for _ in range(10):
        middle = (coarse + fine) / 2
        firsts = np.unique((unit * 2**middle).astype(np.uint64) @ cell_hash, return_index=True)[1]
        if len(firsts) <= most:
            coarse, kept = middle, firsts
        else:
            fine = middle
    return np.union1d(kept, [points.argmin(axis=0), points.argmax(axis=0)]).tolist()
