"""Distinct points, and NSGA-II's crowding distances (Deb et al. 2002), from graded values."""

from libc.limits cimport SHRT_MAX
from libc.math cimport INFINITY, isinf
from libc.string cimport memcpy, memset

from bism._ext.genetic.ordering cimport check_classes, numbered, sort_by_class, sort_by_value
from bism._ext.popcount cimport active_body
from bism._ext.core.random cimport Random
from bism._ext.workspace cimport Workspace

from numpy import float64, intc


cdef extern from * nogil:
    """
    #include "popcount.h"
    BISM_WIDEN_512(rank_points)
    """
    void rank_points_wide(int body, void* job)

cdef enum:
    FEW_POINTS = 1024
    LANES = 32

ctypedef struct Points:
    short* grades  # `stride` for each objective
    int* ranks
    Py_ssize_t count, n_objectives, stride


def distinct_points(const int[:, ::1] grades not None, Workspace workspace not None):
    """Each string's point as a number, each point's first grade, and the feasible points' grades.

    The points are in ascending order, so the infeasible come last, with a grade past every front.
    A constant objective is left out of three or more: it would cost moocore a pass for each point.
    """
    cdef Py_ssize_t n_objectives = grades.shape[0], count = grades.shape[1], i, objective
    cdef Py_ssize_t n_points = 0, n_feasible = 0, n_kept = 0
    cdef bint differs
    check_classes(&grades[0, 0], n_objectives * count)
    cdef int* order = numbered(count, None, workspace)
    cdef int* kept = numbered(n_objectives, None, workspace)
    for objective in reversed(range(n_objectives)):
        sort_by_class(order, count, &grades[objective, 0], workspace)
    numbers, first_grades = workspace.array(count, intc), workspace.array(count, intc)
    cdef int[::1] points = numbers, firsts = first_grades
    for i in range(count):  # the front of `order` becomes one string of each point
        differs = i == 0
        for objective in range(n_objectives if i else 0):
            differs |= grades[objective, order[i]] != grades[objective, order[n_points - 1]]
        if differs:
            order[n_points], firsts[n_points] = order[i], grades[0, order[i]]
            n_feasible += firsts[n_points] < count
            n_points += 1
        points[order[i]] = n_points - 1
    for objective in range(n_objectives):
        differs = n_objectives < 3
        for i in range(n_feasible):
            differs |= grades[objective, order[i]] != 0
        kept[n_kept] = objective
        n_kept += differs
    table = workspace.array((n_feasible, n_kept), float64)
    cdef double[:, ::1] feasible = table
    for objective in range(n_kept):
        for i in range(n_feasible):
            feasible[i, objective] = grades[kept[objective], order[i]]
    workspace.release(order)
    return numbers, first_grades, table


cdef void rank_points "rank_points"(void* shared) noexcept nogil:
    """Only an earlier point can dominate one, and does if it is no worse in the later grades."""
    cdef Points* job = <Points*>shared
    cdef short above[FEW_POINTS]  # for each earlier point, its rank + 1 while it may dominate
    cdef short next_ranks[FEW_POINTS]
    cdef const short* grades
    cdef short own, rank
    cdef Py_ssize_t i, j, objective, stop
    memset(next_ranks, 0, sizeof(next_ranks))
    for i in range(job.count):
        stop = (i + LANES - 1) & -LANES  # whole vectors; the points from i on have 0
        memcpy(above, next_ranks, stop * sizeof(short))
        for objective in range(1, job.n_objectives):
            grades = job.grades + objective * job.stride
            own = grades[i]
            for j in range(stop):
                above[j] &= -(grades[j] <= own)
        rank = 0
        for j in range(stop):
            rank = max(rank, above[j])
        job.ranks[i], next_ranks[i] = rank, rank + 1


def rank_few(const double[:, ::1] points not None, int[::1] ranks not None, Workspace workspace):
    """Fills in the fronts of the points that `distinct_points` gives, if they are few.

    It compares all pairs, which on short vectors is quicker than sweeping once for each front.
    """
    cdef Py_ssize_t count = points.shape[0], i, objective
    if count > min(<Py_ssize_t>FEW_POINTS, ranks.shape[0]) or workspace is None:
        return False
    cdef Points job = Points(NULL, &ranks[0], count, points.shape[1], (count + LANES - 1) & -LANES)
    job.grades = <short*>workspace.zeros(job.n_objectives * job.stride, sizeof(short))
    for i in range(count):
        for objective in range(job.n_objectives):
            if not 0 <= points[i, objective] <= SHRT_MAX:
                return False
            job.grades[objective * job.stride + i] = <short>points[i, objective]
    rank_points_wide(active_body(), &job)
    return True


cdef void add_gaps(
    const int* front, Py_ssize_t count, const double* halves, const int* grades, double* distances
) noexcept nogil:
    """One objective's share, for a front sorted best first. Halves' differences cannot overflow."""
    cdef Py_ssize_t first = 0, last = count - 1, i
    cdef double gap
    distances[front[first]] = distances[front[last]] = INFINITY
    while first < last and isinf(halves[front[first]]):
        first += 1
    while first < last and isinf(halves[front[last]]):
        last -= 1
    cdef double span = halves[front[first]] - halves[front[last]]
    for i in range(1, count - 1):
        if grades[front[i - 1]] != grades[front[i + 1]]:
            gap = halves[front[i - 1]] - halves[front[i + 1]]
            distances[front[i]] += gap / span if 0 < span < INFINITY else INFINITY


def crowding_distances(
    const double[:, ::1] fitness not None,
    const int[:, ::1] grades not None,
    const int[::1] ranks not None,
    Random random not None,
    Workspace workspace not None,
):
    """Over the multiset, with ties in random order, so that a point's inner copies get 0.

    Each objective is scaled by its finite range within the front.
    """
    cdef Py_ssize_t count = ranks.shape[0], objective, start, i
    if fitness.shape[0] != count or grades.shape[1] != count or grades.shape[0] != fitness.shape[1]:
        raise ValueError("fitness, grades and ranks must describe the same strings")
    check_classes(&grades[0, 0], grades.shape[0] * count)
    check_classes(&ranks[0], count)
    table = workspace.array(count, float64)
    cdef double[::1] distances = table
    cdef int* shuffled = numbered(count, random, workspace)
    cdef int* order = <int*>workspace.take(count, sizeof(int))
    cdef double* halves = <double*>workspace.take(count, sizeof(double))
    distances[:] = 0
    for objective in range(grades.shape[0]):
        for i in range(count):
            order[i], halves[i] = shuffled[i], fitness[i, objective] / 2
        sort_by_class(order, count, &grades[objective, 0], workspace)
        sort_by_class(order, count, &ranks[0], workspace)
        start = 0
        for i in range(1, count + 1):
            if i == count or ranks[order[i]] != ranks[order[start]]:
                add_gaps(order + start, i - start, halves, &grades[objective, 0], &distances[0])
                start = i
    workspace.release(shuffled)
    workspace.release(order)
    workspace.release(halves)
    return table


def crowded_standings(
    const int[::1] ranks not None,
    const double[::1] distances not None,
    Workspace workspace not None,
):
    """NSGA-II's order as whole numbers: by rank, and then from the largest distance down."""
    cdef Py_ssize_t count = ranks.shape[0], i
    if distances.shape[0] != count:
        raise ValueError("each rank needs a distance")
    check_classes(&ranks[0], count)
    table = workspace.array(count, intc)
    cdef int[::1] standings = table
    cdef int* order = numbered(count, None, workspace)
    cdef double* keys = <double*>workspace.take(count, sizeof(double))
    cdef int standing = 0
    for i in range(count):
        keys[i] = -distances[i]
    sort_by_value(order, count, keys, workspace)
    sort_by_class(order, count, &ranks[0], workspace)
    for i in range(count):
        if i and (ranks[order[i]] != ranks[order[i - 1]] or keys[order[i]] != keys[order[i - 1]]):
            standing += 1
        standings[order[i]] = standing
    return table
