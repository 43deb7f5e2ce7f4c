"""How Ctrl-C and `max_seconds` reach into a kernel."""

from cpython.exc cimport PyErr_CheckSignals

from contextvars import ContextVar
from time import perf_counter

deadline = ContextVar("deadline", default=None)  # a perf_counter() reading

# Bound once, because every evaluation calls them.
cdef object current_deadline = deadline.get
cdef object now = perf_counter


class OutOfTime(Exception):
    """The run on this thread has passed its deadline. The engine catches it."""


cpdef int poll() except -1:
    """Raises KeyboardInterrupt or OutOfTime when due.

    Long kernels call this on the calling thread, with the GIL, at least every 0.1 s.
    """
    PyErr_CheckSignals()
    limit = current_deadline()
    if limit is not None and now() >= limit:
        raise OutOfTime
    return 0


def untimed(function, argument):
    """Calls a user's code, whose own runs and models the deadline must not cut short."""
    if current_deadline() is None:
        return function(argument)
    token = deadline.set(None)
    try:
        return function(argument)
    finally:
        deadline.reset(token)
