"""One local worker process, from both ends.

It is a new interpreter, which unlike a fork is safe beside threads. Unlike a child that
multiprocessing starts, it needs no `__main__` guard, and another pool's worker may start it.
"""

import os
import pickle
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing import connection, current_process, resource_tracker
from typing import Any

from bism.engine.workers.job import Raised, load

WATCH_SECONDS = 0.2  # between looks at whether the parent lives

_PROGRAM = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve; serve()"
_tracker: Any = vars(resource_tracker)["_resource_tracker"]
_loading = threading.Event()


class Worker:
    """The calling process's end. The worker says "started", is given a task, and says "loaded"."""

    def __init__(self) -> None:
        if _loading.is_set():
            raise RuntimeError(
                "importing the function's module starts a run with workers, each of which would "
                'import it again; put the run under `if __name__ == "__main__":`'
            )
        self.hung_up = False
        self.line, far_line = connection.Pipe()
        self._has_news = _poller(self.line)
        far_lifeline, self._lifeline = connection.Pipe(duplex=False)
        with far_line, far_lifeline:
            ends = [far_line.fileno(), far_lifeline.fileno()]
            command = [sys.executable, "-c", _PROGRAM, *map(str, [*ends, *sys.path])]
            self._tracker_end = _tracker._fd if sys.platform != "win32" else None
            options = _apart_but_for([*ends, *filter(None, [self._tracker_end])])
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)

    def give(self, pickled_task: bytes) -> None:
        self.say((sys.argv, bytes(current_process().authkey), self._tracker_end, pickled_task))

    def say(self, message: object) -> None:
        with suppress(OSError):  # `read` finds the death
            self.line.send(message)

    def read(self) -> list[Any]:
        messages = []
        try:
            while self._has_news():
                messages.append(self.line.recv())
        except (EOFError, OSError):
            self.hung_up = True
        return messages

    def wait(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(max(0, seconds))

    def kill(self) -> None:
        """Ends it, with the programs that its function started."""
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        self.line.close()
        self._lifeline.close()


def _poller(line: Any) -> Callable[[], object]:
    """`line.poll`, which on POSIX would build a selector for each value that comes."""
    if sys.platform == "win32":
        return partial(line.poll)
    poller = select.poll()
    poller.register(line, select.POLLIN)
    return partial(poller.poll, 0)


def _apart_but_for(ends: list[int]) -> dict[str, Any]:
    """Popen's keywords for a child that has these pipes, and that the terminal's Ctrl-C spares."""
    if sys.platform != "win32":
        return {"pass_fds": ends, "start_new_session": True}
    else:  # noqa: RET505, for type checkers
        for end in ends:
            os.set_handle_inheritable(end, True)
        startup = subprocess.STARTUPINFO(lpAttributeList={"handle_list": ends})
        return {"startupinfo": startup, "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}


def serve() -> None:
    """The life of a worker."""
    line, lifeline = map(_open, sys.argv[1:3])
    _die_with_parent(lifeline)
    with suppress(EOFError, ConnectionError):
        line.send("started")
        # As in multiprocessing's children, so that managers and shared memory go on working.
        sys.argv, current_process().authkey, _tracker._fd, pickled_task = line.recv()
        _loading.set()
        try:
            task = load(pickled_task)
        except Exception as error:
            line.send(([], 0.0, Raised(error)))
            return
        _loading.clear()
        line.send("loaded")
        while order := line.recv():
            for report in task.calls(order):
                if report.seconds is not None and sys.stdout is not None:
                    sys.stdout.flush()  # a kill would lose it
                line.send_bytes(pickle.dumps(tuple(report)))  # quicker than send's pickler


def _open(end: str) -> Any:
    if sys.platform == "win32":
        return connection.PipeConnection(int(end))
    os.set_inheritable(int(end), False)
    return connection.Connection(int(end))


def _die_with_parent(lifeline: Any) -> None:
    parent = os.getppid()
    if sys.platform == "linux":
        import fcntl

        # The kernel itself kills the group when the pipe closes, even if the GIL is never let go.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, fcntl.fcntl(lifeline, fcntl.F_GETFL) | os.O_ASYNC)

    def watch() -> None:
        # A fork of the parent keeps the pipe open.
        while not connection.wait([lifeline], WATCH_SECONDS) and os.getppid() == parent:
            pass
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
