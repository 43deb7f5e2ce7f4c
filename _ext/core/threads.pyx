"""Threads that end with the call that started them, so that a forked child misses none."""

import os

from bism.checks import check_int


cdef extern from "pythread.h" nogil:
    ctypedef void* PyThread_type_lock
    PyThread_type_lock PyThread_allocate_lock()
    void PyThread_free_lock(PyThread_type_lock lock)
    int PyThread_acquire_lock(PyThread_type_lock lock, int wait)
    void PyThread_release_lock(PyThread_type_lock lock)
    unsigned long PyThread_start_new_thread(void (*function)(void*) noexcept nogil, void* argument)

cdef enum:
    MAX_THREADS = 256

ctypedef struct Task:
    Part function
    void* shared
    Py_ssize_t part, n_parts
    PyThread_type_lock running


cdef void run_task(void* argument) noexcept nogil:
    cdef Task* task = <Task*>argument
    task.function(task.shared, task.part, task.n_parts)
    if task.running:
        PyThread_release_lock(task.running)


cdef void run_parts(Part function, void* shared, Py_ssize_t n_parts) noexcept nogil:
    cdef Task tasks[MAX_THREADS]
    cdef Task* task
    cdef Py_ssize_t part
    n_parts = max(1, min(n_parts, <Py_ssize_t>MAX_THREADS))
    for part in range(1, n_parts):
        task = &tasks[part]
        task[0] = Task(function, shared, part, n_parts, PyThread_allocate_lock())
        if task.running:
            PyThread_acquire_lock(task.running, True)
        if not task.running or PyThread_start_new_thread(run_task, task) == <unsigned long>-1:
            run_task(task)  # the system has no thread to spare
    function(shared, 0, n_parts)
    for part in range(1, n_parts):
        if tasks[part].running:
            PyThread_acquire_lock(tasks[part].running, True)
            PyThread_free_lock(tasks[part].running)


cpdef Py_ssize_t thread_count(object n_threads) except -1:
    """Checks an `n_threads` argument. None means the cores that this process may use."""
    if n_threads is None:
        n_threads = len(os.sched_getaffinity(0)) if HAS_AFFINITY else os.cpu_count() or 1
    elif type(n_threads) is not int or n_threads < 1:
        n_threads = check_int("n_threads", n_threads, 1)
    return min(n_threads, MAX_THREADS)


cdef bint HAS_AFFINITY = hasattr(os, "sched_getaffinity")
