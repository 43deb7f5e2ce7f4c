"""Distinct points, and NSGA-II's crowding distances (Deb et al. 2002), from graded values."""

from libc.math cimport INFINITY, isinf

from bism._ext.genetic.ordering cimport check_classes, numbered, sort_by_class, sort_by_value
from bism._ext.core.random cimport Random
from bism._ext.workspace cimport Workspace

from numpy import float64, intc


def distinct_points(const int[:, ::1] grades not None, Workspace workspace not None):
    """Each string's point as a number, and those points' grades as rows, in ascending order."""
    cdef Py_ssize_t n_objectives = grades.shape[0], count = grades.shape[1], i, objective
    cdef Py_ssize_t n_points = 0
    cdef bint is_new
    check_classes(&grades[0, 0], n_objectives * count)
    cdef int* order = numbered(count, None, workspace)
    for objective in reversed(range(n_objectives)):
        sort_by_class(order, count, &grades[objective, 0], workspace)
    numbers, table = workspace.array(count, intc), workspace.array((count, n_objectives), float64)
    cdef int[::1] points = numbers
    cdef double[:, ::1] distinct = table
    for i in range(count):
        is_new = i == 0
        for objective in range(n_objectives):
            distinct[n_points, objective] = grades[objective, order[i]]
            is_new = is_new or grades[objective, order[i]] != grades[objective, order[i - 1]]
        n_points += is_new
        points[order[i]] = n_points - 1
    workspace.release(order)
    return numbers, table[:n_points]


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
