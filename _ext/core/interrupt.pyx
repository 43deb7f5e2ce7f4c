"""How Ctrl-C and `max_seconds` reach into a kernel."""

from cpython.exc cimport PyErr_CheckSignals

import signal
import traceback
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


def exit_error(stop, str source):
    """What to raise when a user's code calls sys.exit, unless a signal's handler did."""
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    codes = [getattr(handler, "__code__", None) for handler in handlers]
    if any([frame.f_code in codes for frame, _ in traceback.walk_tb(stop.__traceback__)]):
        return stop
    error = RuntimeError(f"{source} called sys.exit({stop.code!r})")
    error.__cause__ = stop
    return error
