"""Sorting, and grades: whole numbers that order strings, so that nothing else compares values."""

from libc.string cimport memcpy, memset

from bism._ext.core.bits cimport word
from bism._ext.core.interrupt cimport poll
from bism._ext.core.rounding cimport same_but_for_rounding

from numpy import intc

cdef enum:
    LONG_SORT = 1 << 16

ctypedef struct Keyed:
    word key
    int item


cdef int* numbered(Py_ssize_t count, Random random, Workspace workspace) except NULL:
    cdef int* items = <int*>workspace.take(count, sizeof(int))
    cdef int i
    for i in range(count):
        items[i] = i
    if random is not None:
        random.shuffle(items, count)
    return items


cdef int sort_by_value(
    int* items, Py_ssize_t count, const double* keys, Workspace workspace
) except -1:
    """A stable radix sort, which skips the bytes that all keys share, as whole numbers do."""
    cdef Keyed* both = <Keyed*>workspace.take(2 * count, sizeof(Keyed))
    cdef Keyed* source = both
    cdef Keyed* target = both + count
    cdef int starts[256]
    cdef word varying = 0, key
    cdef double value
    cdef Py_ssize_t i, shift, total
    for i in range(count):
        value = keys[items[i]] + 0.0  # so that -0 is 0
        memcpy(&key, &value, sizeof(key))
        # A negative number's bits run backwards. Negating them keeps their trailing zeros.
        source[i] = Keyed(-key if value < 0 else key | <word>1 << 63, items[i])
        varying |= source[i].key ^ source[0].key
    for shift in range(0, 64, 8):
        if not (varying >> shift) & 255:
            continue
        memset(starts, 0, sizeof(starts))
        for i in range(count):
            starts[(source[i].key >> shift) & 255] += 1
        total = 0
        for i in range(256):
            starts[i], total = total, total + starts[i]
        for i in range(count):
            key = (source[i].key >> shift) & 255
            target[starts[key]] = source[i]
            starts[key] += 1
        source, target = target, source
        if count > LONG_SORT:
            poll()
    for i in range(count):
        items[i] = source[i].item
    workspace.release(both)
    return 0


cdef int sort_by_class(
    int* items, Py_ssize_t count, const int* keys, Workspace workspace
) except -1:
    cdef Py_ssize_t i, n_classes = 0
    for i in range(count):
        n_classes = max(n_classes, keys[items[i]] + <Py_ssize_t>1)
    cdef int* starts = <int*>workspace.zeros(n_classes + 1 + count, sizeof(int))
    cdef int* unsorted = starts + n_classes + 1
    memcpy(unsorted, items, count * sizeof(int))
    for i in range(count):
        starts[keys[items[i]] + 1] += 1
    for i in range(n_classes):
        starts[i + 1] += starts[i]
    for i in range(count):
        items[starts[keys[unsorted[i]]]] = unsorted[i]
        starts[keys[unsorted[i]]] += 1
    workspace.release(starts)
    return 0


cdef int check_classes(const int* keys, Py_ssize_t count) except -1:
    cdef Py_ssize_t i
    for i in range(count):
        if keys[i] < 0:
            raise ValueError("grades, ranks and standings cannot be negative")
    return 0


cdef int grade_items(
    int* items, Py_ssize_t count, const double* keys, int grade, int* grades, Workspace workspace
) except -1:
    """Numbers the distinct keys upward, from `grade`."""
    cdef Py_ssize_t i, first = 0
    sort_by_value(items, count, keys, workspace)
    for i in range(count):
        # Comparing with the grade's first key keeps a chain of close values from becoming one.
        if not same_but_for_rounding(keys[items[i]], keys[items[first]]):
            first = i
            grade += 1
        grades[items[i]] = grade
    return 0


def grade(
    const double[:, ::1] fitness not None,
    const double[::1] violation not None,
    Workspace workspace not None,
):
    """Grades k strings in each of m objectives, as an (m, k) array in which 0 is the best.

    Values that differ only by rounding share a grade. An infeasible string gets k plus the
    grade of its violation, in every objective.
    """
    cdef Py_ssize_t count = fitness.shape[0], n_feasible = 0, n_infeasible = 0, i, objective
    if violation.shape[0] != count or not count:
        raise ValueError("fitness and violation must have one length, above 0")
    table = workspace.array((fitness.shape[1], count), intc)
    cdef int[:, ::1] grades = table
    cdef int* items = <int*>workspace.take(count, sizeof(int))
    cdef double* keys = <double*>workspace.take(count, sizeof(double))
    for i in range(count):
        if violation[i] == 0:
            items[n_feasible] = i
            n_feasible += 1
        else:
            n_infeasible += 1
            items[count - n_infeasible] = i
    for objective in range(fitness.shape[1]):
        for i in range(count):
            keys[i] = -fitness[i, objective]
        grade_items(items, n_feasible, keys, 0, &grades[objective, 0], workspace)
        grade_items(
            items + n_feasible, n_infeasible, &violation[0], count, &grades[objective, 0], workspace
        )
    workspace.release(items)
    workspace.release(keys)
    return table


def best_first(
    const int[::1] standings not None, Random random not None, Workspace workspace not None
):
    """The indices of the standings from the lowest up, equal ones in random order."""
    cdef Py_ssize_t count = standings.shape[0], i
    check_classes(&standings[0], count)
    order = workspace.array(count, intc)
    cdef int[::1] items = order
    for i in range(count):
        items[i] = i
    random.shuffle(&items[0], count)
    sort_by_class(&items[0], count, &standings[0], workspace)
    return order
