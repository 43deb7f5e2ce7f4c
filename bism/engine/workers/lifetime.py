"""Ties a worker process to its parent: Ctrl-C is the parent's, and so is the end."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker as standard_tracker
from multiprocessing.connection import Connection, wait

from loky.backend import resource_tracker


@contextmanager
def deaf_children() -> Iterator[None]:
    """A child inherits the blocked signal, so one that is starting stays silent on Ctrl-C."""
    if sys.platform == "win32":
        yield
        return
    # Each of these unblocks it when it first starts.
    standard_tracker.ensure_running()
    resource_tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def die_with_parent(lifeline: Connection) -> None:
    """Leaves Ctrl-C to the parent, and follows it however it ends."""
    parent = os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setsid()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    if sys.platform == "linux":
        import fcntl

        # The kernel itself kills the group when the pipe closes, even if the GIL is never let go.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, fcntl.fcntl(lifeline, fcntl.F_GETFL) | os.O_ASYNC)

    def watch() -> None:
        # A fork of the parent keeps the pipe open.
        while not wait([lifeline], 0.2) and os.getppid() == parent:
            pass
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
