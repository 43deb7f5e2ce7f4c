"""Sorting, and grades: whole numbers that order strings, so that nothing else compares values."""

from libc.string cimport memcpy

from bism._ext.core.interrupt cimport poll
from bism._ext.core.rounding cimport same_but_for_rounding

from numpy import intc

cdef enum:
    LONG_SORT = 1 << 16


cdef int* numbered(Py_ssize_t count, Random random, Workspace workspace) except NULL:
    cdef int* items = <int*>workspace.take(count, sizeof(int))
    cdef int i
    for i in range(count):
        items[i] = i
    if random is not None:
        random.shuffle(items, count)
    return items


cdef void merge_runs(
    const int* items, Py_ssize_t count, Py_ssize_t width, const double* keys, int* merged
) noexcept nogil:
    cdef Py_ssize_t left, right, middle, end = 0
    cdef bint from_right
    while end < count:
        left = end
        right = middle = min(left + width, count)
        end = min(middle + width, count)
        while left < middle and right < end:
            from_right = keys[items[right]] < keys[items[left]]
            merged[0] = items[right if from_right else left]
            merged += 1
            left += not from_right
            right += from_right
        while left < middle:
            merged[0] = items[left]
            merged += 1
            left += 1
        while right < end:
            merged[0] = items[right]
            merged += 1
            right += 1


cdef int sort_by_value(
    int* items, Py_ssize_t count, const double* keys, Workspace workspace
) except -1:
    cdef int* scratch = <int*>workspace.take(count, sizeof(int))
    cdef int* source = items
    cdef int* merged = scratch
    cdef Py_ssize_t width = 1
    while width < count:
        merge_runs(source, count, width, keys, merged)
        source, merged = merged, source
        width *= 2
        if count > LONG_SORT:
            poll()
    if source != items:
        memcpy(items, source, count * sizeof(int))
    workspace.release(scratch)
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
