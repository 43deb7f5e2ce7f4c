# cython: auto_pickle=False
"""Restricted tournament replacement (Harik 1995), for one objective or many."""

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memcmp

from bism._ext.core.bits cimport word
from bism._ext.core.interrupt cimport poll
from bism._ext.genetic.ordering cimport check_classes
from bism._ext.popcount cimport hamming_distances
from bism._ext.core.random cimport Random
from bism._ext.workspace cimport Workspace

from numpy import intc

cdef enum:
    WORDS_PER_POLL = 1 << 21


@cython.internal
cdef class Contest:
    """The lower standing wins, and the member wins a tie."""

    cdef const int* standings

    cdef bint replaces(self, int child, int member) noexcept nogil:
        return self.standings[child] < self.standings[member]


@cython.internal
cdef class SpreadingContest(Contest):
    """Within a rank, strings move from common points to rare ones, and clones stay out."""

    cdef const word* strings
    cdef Py_ssize_t n_words
    cdef const int* ranks
    cdef const int* points
    cdef int* holders  # how many members each point has
    cdef int* newest  # the last string to have come to each point

    cdef bint replaces(self, int child, int member) noexcept nogil:
        cdef int* gaining = self.holders + self.points[child]
        cdef int* losing = self.holders + self.points[member]
        cdef const word* twin = self.strings + self.newest[self.points[child]] * self.n_words
        if gaining[0] and not memcmp(self.strings + child * self.n_words, twin, 8 * self.n_words):
            return False
        cdef bint wins = self.ranks[child] < self.ranks[member]
        if self.ranks[child] == self.ranks[member]:
            wins = gaining[0] + 1 < losing[0] or (
                gaining[0] == 0 and self.standings[child] < self.standings[member]
            )
        if wins:
            gaining[0] += 1
            losing[0] -= 1
            self.newest[self.points[child]] = child
        return wins


cdef Contest spreading_contest(
    const word[:, ::1] strings,
    const int[::1] ranks,
    const int[::1] points,
    Py_ssize_t n_members,
    Workspace workspace,
):
    cdef SpreadingContest contest = SpreadingContest()
    cdef Py_ssize_t i, n_points = 0
    check_classes(&points[0], points.shape[0])
    for i in range(points.shape[0]):
        n_points = max(n_points, points[i] + <Py_ssize_t>1)
    contest.ranks, contest.points = &ranks[0], &points[0]
    contest.strings, contest.n_words = &strings[0, 0], strings.shape[1]
    contest.newest = <int*>workspace.zeros(n_points, sizeof(int))
    contest.holders = <int*>workspace.zeros(n_points, sizeof(int))
    for i in range(n_members):
        contest.holders[points[i]] += 1
        contest.newest[points[i]] = i
    return contest


cdef void draw_window(int* members, Py_ssize_t count, Py_ssize_t window, Random random) noexcept:
    """Brings `window` distinct members to the front, two for each random word."""
    cdef Py_ssize_t i, other
    cdef word bits = 0
    for i in range(window):
        bits = bits >> 32 if i & 1 else random.bits()
        other = i + (((bits & 0xFFFFFFFFULL) * (count - i)) >> 32)
        members[i], members[other] = members[other], members[i]


def restricted_tournament(
    const word[:, ::1] strings not None,
    const int[::1] standings not None,
    Py_ssize_t n_members,
    Py_ssize_t window,
    Random random not None,
    Workspace workspace not None,
    const int[::1] ranks=None,
    const int[::1] points=None,
):
    """The indices of the next population. `strings` holds the members, then the children.

    Each child in turn meets the nearest of `window` random members, and replaces it if its
    standing is lower. Given Pareto `ranks` and a number for each distinct point, it replaces a
    member of its own rank only when that spreads the population over more points, and
    never if it is a copy of the string that last came to its point.
    """
    cdef Py_ssize_t count = strings.shape[0], n_words = strings.shape[1], i, nearest, work = 0
    if standings.shape[0] != count or not 1 <= window <= n_members <= count:
        raise ValueError("each string needs a standing, and the window must fit the members")
    cdef Contest contest = Contest()
    if ranks is not None:
        if points is None or ranks.shape[0] != count or points.shape[0] != count:
            raise ValueError("each string needs a rank and a point")
        contest = spreading_contest(strings, ranks, points, n_members, workspace)
    contest.standings = &standings[0]
    cdef uint32_t* distances = <uint32_t*>workspace.take(window, sizeof(uint32_t))
    cdef uint32_t least
    survivors = workspace.array(n_members, intc)
    cdef int[::1] members = survivors
    cdef int child
    for i in range(n_members):
        members[i] = i
    for child in range(n_members, count):
        draw_window(&members[0], n_members, window, random)
        hamming_distances(
            &strings[child, 0], &strings[0, 0], n_words, &members[0], window, distances
        )
        least = distances[0]
        for i in range(window):
            least = min(least, distances[i])
        nearest = 0
        while distances[nearest] != least:
            nearest += 1
        if contest.replaces(child, members[nearest]):
            members[nearest] = child
        work += window * n_words
        if work > WORDS_PER_POLL:
            poll()
            work = 0
    return survivors
