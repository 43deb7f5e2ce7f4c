"""Lloyd's k-means in objective space."""

from libc.math cimport INFINITY, isfinite
from libc.string cimport memcpy, memmove, memset

from bism._ext.core.interrupt cimport poll
from bism._ext.genetic.ordering cimport numbered, sort_by_class, sort_by_value
from bism._ext.workspace cimport Workspace

from numpy import float64, intc

cdef enum:
    TERMS_PER_POLL = 1 << 22


def unit_coordinates(
    const double[:, ::1] fitness not None, bint each_alone, Workspace workspace not None
):
    """The values within [0, 1], scaled each by its own range or all by the widest one.

    An infinite value takes the place of the finite extreme.
    """
    cdef Py_ssize_t count = fitness.shape[0], n_axes = fitness.shape[1], i, axis
    table = workspace.array((count, n_axes), float64)
    cdef double[:, ::1] points = table
    cdef double* spans = <double*>workspace.zeros(n_axes, sizeof(double))
    cdef double low, high, widest = 0
    for axis in range(n_axes):
        low, high = INFINITY, -INFINITY
        for i in range(count):
            if isfinite(fitness[i, axis]):  # halves, whose differences cannot overflow
                low, high = min(low, fitness[i, axis] / 2), max(high, fitness[i, axis] / 2)
        if not low < high:
            low = high = 0
        for i in range(count):
            points[i, axis] = min(high, max(low, fitness[i, axis] / 2)) - low
        spans[axis] = high - low
        widest = max(widest, spans[axis])
    for axis in range(n_axes):
        if spans[axis]:
            for i in range(count):
                points[i, axis] /= spans[axis] if each_alone else widest
    return table


cdef inline int nearest_to(
    const double* point, const double* centres, Py_ssize_t k, Py_ssize_t n_axes
) noexcept nogil:
    cdef double square, least = INFINITY
    cdef int c, nearest = 0
    cdef Py_ssize_t axis
    for c in range(k):
        square = 0
        for axis in range(n_axes):
            square += (point[axis] - centres[axis]) * (point[axis] - centres[axis])
        if square < least:
            least, nearest = square, c
        centres += n_axes
    return nearest


cdef bint assign(const double[:, ::1] points, const double[:, ::1] centres, int* labels) except -1:
    """Labels each point with its nearest centre, the first among equals. True if any moved."""
    cdef Py_ssize_t k = centres.shape[0], n_axes = centres.shape[1], i, work = 0
    cdef bint moved = False
    cdef int label
    for i in range(points.shape[0]):
        if n_axes == 2:  # the usual case, which the compiler unrolls
            label = nearest_to(&points[i, 0], &centres[0, 0], k, 2)
        else:
            label = nearest_to(&points[i, 0], &centres[0, 0], k, n_axes)
        moved |= label != labels[i]
        labels[i] = label
        work += k * n_axes
        if work > TERMS_PER_POLL:
            poll()
            work = 0
    return moved


def nearest_centres(const double[:, ::1] points not None, const double[:, ::1] centres not None):
    """For each point, the index of the nearest centre."""
    if points.shape[1] != centres.shape[1] or not centres.shape[0]:
        raise ValueError("there must be a centre, with as many axes as the points")
    cdef Py_ssize_t i
    return [
        nearest_to(&points[i, 0], &centres[0, 0], centres.shape[0], centres.shape[1])
        for i in range(points.shape[0])
    ]


def k_means(
    const double[:, ::1] points not None,
    Py_ssize_t k,
    Py_ssize_t max_rounds,
    Workspace workspace not None,
):
    """The indices in each cluster that is not empty, and those clusters' centres.

    Centre c starts at position (c + 1/2) count / k in the order of the first coordinate.
    """
    cdef Py_ssize_t count = points.shape[0], n_axes = points.shape[1], i, c, axis, _
    if k < 1 or max_rounds < 1 or not count or not n_axes:
        raise ValueError("k-means needs a point, an axis, a cluster and a round")
    k = min(k, count)
    table = workspace.array((k, n_axes), float64)
    cdef double[:, ::1] centres = table
    cdef double* sums = <double*>workspace.take(max(count, k * n_axes), sizeof(double))
    cdef int* sizes = <int*>workspace.take(k, sizeof(int))
    cdef int* labels = numbered(count, None, workspace)
    for i in range(count):
        sums[i] = points[i, 0]
    sort_by_value(labels, count, sums, workspace)
    for c in range(k):
        i = labels[(2 * c + 1) * count // (2 * k)]
        memcpy(&centres[c, 0], &points[i, 0], n_axes * sizeof(double))
    memset(labels, -1, count * sizeof(int))

    for _ in range(max_rounds):
        if not assign(points, centres, labels):
            break
        memset(sums, 0, k * n_axes * sizeof(double))
        memset(sizes, 0, k * sizeof(int))
        for i in range(count):
            sizes[labels[i]] += 1
            for axis in range(n_axes):
                sums[labels[i] * n_axes + axis] += points[i, axis]
        for c in range(k):
            for axis in range(n_axes if sizes[c] else 0):
                centres[c, axis] = sums[c * n_axes + axis] / sizes[c]
        poll()

    grouped = workspace.array(count, intc)
    cdef int[::1] members = grouped
    for i in range(count):
        members[i] = i
    sort_by_class(&members[0], count, labels, workspace)
    clusters, i = [], 0
    for c in range(k):
        if sizes[c]:
            memmove(&centres[len(clusters), 0], &centres[c, 0], n_axes * sizeof(double))
            clusters.append(grouped[i:i + sizes[c]])
            i += sizes[c]
    return clusters, table[:len(clusters)]
