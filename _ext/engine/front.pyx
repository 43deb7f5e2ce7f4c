"""The best strings so far: one for a single objective, the non-dominated ones for several.

With three objectives or more, a new point must be compared with many members. Each has a sketch:
one word with 7 bits for each of up to 8 objectives, so one subtraction rules most of them out.
"""

cimport cython
from libc.math cimport INFINITY, fabs, isfinite, sqrt
from libc.string cimport memmove

from bism._ext.core.rounding cimport at_least, covers
from bism._ext.core.vector cimport real_vector, word_vector
from bism._ext.engine.trial cimport new_trial

import numpy as np

cdef word GUARDS = 0x8080808080808080ULL
cdef double LEEWAY = 1e-13  # relative, and safely more than rounding
cdef int GRID_BISECTIONS = 10  # finds the cells along an axis to within 4%


cdef inline bint may_cover(word a, word b) noexcept:
    return ((a | GUARDS) - b) & GUARDS == GUARDS


cdef inline double shifted(double value, double leeway) noexcept:
    return value + leeway * fabs(value) if isfinite(value) else value


@cython.final
cdef class Front:
    """Members fall by their first objective. Until one is feasible, it holds the least violating.

    Of two strings with the same values, the one offered first stays. No point that was offered
    ever dominates a member: past `limit`, the points dropped leave ceilings, under which a new
    point joins only by dominating a member, which no dropped point did.
    """

    def __init__(self, Py_ssize_t limit):
        self.members, self.firsts, self.sketches = [], real_vector(), word_vector()
        self.limit = limit

    cdef bint offer(self, Trial trial) except -1:
        """Returns whether the trial joined."""
        cdef Trial held
        if trial.failed():
            return False
        if trial.n_objectives > 1 and trial.violation == 0:
            if not self.firsts.size:
                self.members, self.n_objectives = [], trial.n_objectives
            elif self.reaches(trial.objectives()):
                return False
            if not self.drop_covered(trial.objectives()) and self.ceilings is not None:
                if self.ceilings.reaches(trial.objectives()):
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
        if not self.firsts.size:
            if not self.members:
                return False
            held = <Trial>self.members[0]
            return held.violation == 0 and at_least(held.fitness, point[0])
        cdef word sketch = self.sketch(point, -LEEWAY)
        cdef word* sketches = self.sketches.words
        for row in reversed(range(self.place(shifted(point[0], -LEEWAY)))):
            if may_cover(sketches[row], sketch):
                if covers((<Trial>self.members[row]).objectives(), point, width):
                    return True
                if width == 2 and self.firsts.reals[row] >= point[0]:
                    break  # the second objective only falls from here
        return False

    cdef Front copy(self):
        cdef Front twin = Front(self.limit)
        twin.members, twin.firsts = self.members.copy(), self.firsts.copy()
        twin.sketches, twin.origins, twin.scales = self.sketches.copy(), self.origins, self.scales
        twin.n_objectives, twin.thinned = self.n_objectives, self.thinned
        twin.ceilings = self.ceilings  # they are replaced, never changed
        return twin

    cdef Py_ssize_t place(self, double first_objective) noexcept:
        """How many members are at least this good in the first objective."""
        cdef Py_ssize_t half, low = 0, count = self.firsts.size
        while count > 1:
            half = count // 2
            low += half * (self.firsts.reals[low + half - 1] >= first_objective)
            count -= half
        return low + (count and self.firsts.reals[low] >= first_objective)

    cdef word sketch(self, const double* point, double leeway) noexcept:
        """No part of it falls when an objective rises. With two objectives it is 0."""
        cdef word sketch = 0
        cdef Py_ssize_t i
        cdef double level
        for i in range(min(self.n_objectives - 1, 8) if self.n_objectives > 2 else 0):
            level = (shifted(point[i + 1], leeway) - self.origins[i]) * self.scales[i]
            if level > 0:
                sketch |= <word>min(level, 127) << 8 * i
        return sketch

    cdef bint drop_covered(self, const double* point) except -1:
        """Drops the members that the point covers. Returns whether there were any."""
        cdef Py_ssize_t width = self.n_objectives, size = self.firsts.size
        cdef Py_ssize_t row = self.place(shifted(point[0], LEEWAY))
        cdef word sketch = self.sketch(point, LEEWAY)
        cdef double* firsts = self.firsts.reals
        cdef word* sketches = self.sketches.words
        while row and firsts[row - 1] == shifted(point[0], LEEWAY):
            row -= 1
        while row < size:
            if may_cover(sketch, sketches[row]):
                if covers(point, (<Trial>self.members[row]).objectives(), width):
                    size -= 1
                    self.own_members()
                    del self.members[row]
                    memmove(firsts + row, firsts + row + 1, 8 * (size - row))
                    memmove(sketches + row, sketches + row + 1, 8 * (size - row))
                    continue
                if width == 2 and firsts[row] <= point[0]:
                    break
            row += 1
        cdef bint dropped = size < self.firsts.size
        self.firsts.size = self.sketches.size = size
        return dropped

    cdef int insert(self, Trial trial) except -1:
        """Adds a trial that neither covers a member nor is covered by one."""
        cdef double* point = trial.objectives()
        cdef Py_ssize_t size = self.firsts.size, row = self.place(point[0])
        self.firsts.reserve(size + 1)
        self.sketches.reserve(size + 1)
        cdef double* firsts = self.firsts.reals
        cdef word* sketches = self.sketches.words
        self.own_members()
        self.members.insert(row, trial)
        memmove(firsts + row + 1, firsts + row, 8 * (size - row))
        memmove(sketches + row + 1, sketches + row, 8 * (size - row))
        firsts[row], sketches[row] = point[0], self.sketch(point, 0)
        self.firsts.size = self.sketches.size = size + 1
        self.until_rescaling -= 1
        return self.rescale() if self.until_rescaling < 0 and self.n_objectives > 2 else 0

    cdef int rescale(self) except -1:
        """Spreads the sketches' levels over the members' ranges."""
        cdef Py_ssize_t i, row = 0
        cdef double value, lowest, highest
        cdef Trial member
        for i in range(min(self.n_objectives - 1, 8)):
            lowest, highest = INFINITY, -INFINITY
            for member in self.members:
                value = member.objectives()[i + 1]
                if isfinite(value):
                    lowest, highest = min(lowest, value), max(highest, value)
            self.origins[i] = lowest
            self.scales[i] = min(127 / (highest - lowest), 1e300) if highest > lowest else 0
        self.firsts.size = self.sketches.size = len(self.members)
        for member in self.members:
            self.firsts.reals[row] = member.fitness
            self.sketches.words[row] = self.sketch(member.objectives(), 0)
            row += 1
        self.until_rescaling = 16 + row // 2
        return 0

    cdef int thin(self) except -1:
        """Keeps an even sample of the members, and leaves the others' values as ceilings."""
        cdef Py_ssize_t width = self.n_objectives, most = 4 * self.limit // 5
        points = points_of(self.members, width)
        kept = np.unique(grid_cells(points, most), return_index=True)[1]
        kept = np.union1d(kept, [points.argmin(axis=0), points.argmax(axis=0)])
        dropped = np.delete(points, kept, axis=0)
        if self.ceilings is not None:
            dropped = np.concatenate([dropped, points_of(self.ceilings.members, width)])
        self.ceilings = front_of(merged(dropped, most))
        self.members = [self.members[row] for row in kept.tolist()]
        self.thinned = True
        return self.rescale()

    cdef int own_members(self) except -1:
        if self.lent:
            self.members, self.lent = self.members.copy(), False
        return 0


cdef object points_of(list trials, Py_ssize_t width):
    """The trials' objectives as rows, with NaN for a trial that has none."""
    points = np.full((len(trials), width), np.nan)
    cdef double[:, ::1] rows = points
    cdef Py_ssize_t i, row = 0
    cdef Trial trial
    for trial in trials:
        for i in range(min(width, trial.n_objectives)):
            rows[row, i] = trial.objectives()[i]
        row += 1
    return points


cdef Front front_of(const double[:, ::1] points):
    """A front of these values, with no strings behind them."""
    cdef Front front = Front(points.shape[0])
    cdef Py_ssize_t row, width = points.shape[1]
    cdef Trial trial
    front.n_objectives = width
    for row in np.flip(np.argsort(points[:, 0], kind="stable")).tolist():
        trial = new_trial(NULL, 1)
        trial.set_outputs(&points[row, 0], 0, width, width)
        front.members.append(trial)
    front.firsts.reserve(points.shape[0])
    front.sketches.reserve(points.shape[0])
    front.rescale()
    return front


def merged(points, most):
    """At most `most` points that cover these: the best of each objective in each grid cell."""
    if len(points) <= most:
        return points
    cells = np.unique(grid_cells(points, most), return_inverse=True)[1]
    tops = np.full((cells.max() + 1, points.shape[1]), -np.inf)
    np.maximum.at(tops, cells, points)
    return tops


def grid_cells(points, most):
    """Each point's cell in the finest grid in which they fill at most `most` cells."""
    finite = np.nan_to_num(points) / 2  # so that no difference overflows
    spans = np.ptp(finite, axis=0)
    unit = (finite - finite.min(axis=0)) / np.where(spans > 0, spans, 1)
    cell_hash = np.cumprod(np.full(points.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    found = np.zeros(len(points), np.uint64)
    cdef double middle, coarse = 1, fine = 2.0**50  # cells along an axis
    for _ in range(GRID_BISECTIONS):
        middle = sqrt(coarse * fine)
        cells = (unit * middle).astype(np.uint64) @ cell_hash
        if np.count_nonzero(np.diff(np.sort(cells))) < most:
            coarse, found = middle, cells
        else:
            fine = middle
    return found
