"""Local worker processes.

loky starts them, which needs no `__main__` guard and, unlike a fork, is safe beside threads. Each
has a socket of its own and reports every value at once, so a death costs only the string at fault.
"""

import os
import pickle
import signal
import socket
import sys
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from time import perf_counter
from typing import Any

from loky.backend import get_context

from bism.engine.workers.job import Job, Raised, Report, load_job
from bism.engine.workers.lifetime import deaf_children, die_with_parent
from bism.engine.workers.parallel import Chunk, Pool

EXIT_SECONDS = 0.4  # for an idle worker to flush its output and run its exit handlers
LENGTH_BYTES = 4


class Processes(Pool):
    chunk_seconds = 0.005
    streams = True

    def __init__(self, job: Job, capacity: int, timeout: float | None) -> None:
        self.capacity = capacity
        self._pickled, self._timeout = job.pickled, timeout
        self._workers: list[_Worker] = []  # started as they are needed
        self._next_look = 0.0

    def send(self, chunk: Chunk) -> None:
        worker = next((worker for worker in self._workers if worker.chunk is None), None)
        if worker is not None and not worker.process.is_alive():
            self._dismiss(worker)
            worker = None
        if worker is None:
            self._workers.append(worker := _Worker())
        worker.chunk = chunk
        if worker.loaded:
            worker.begin(self.most_seconds)

    def receive(self, timeout: float) -> list[tuple[Chunk, Report]]:
        busy = [worker for worker in self._workers if worker.chunk is not None]
        readable = set(wait([worker.line for worker in busy], timeout))
        # A dead worker's own children can hold its socket open, so silence proves nothing.
        if look := perf_counter() >= self._next_look:
            self._next_look = perf_counter() + timeout
        news = []
        for worker in busy:
            chunk = worker.chunk
            assert chunk is not None
            dead = look and not worker.process.is_alive()
            reports = self._hear(worker) if dead or worker.line in readable else []
            if worker.chunk is not None and (fault := self._fault(worker, dead)):
                reports.append(Report([], 0.0, Raised(fault), lost=worker.loaded))
            news += [(chunk, report) for report in reports]
        return news

    def recall(self, chunk: Chunk) -> bool:
        for worker in self._workers:
            if worker.chunk is chunk and not worker.loaded:
                self._dismiss(worker)
                return True
        return False

    def close(self) -> None:
        idle = [worker for worker in self._workers if worker.chunk is None]
        try:
            for worker in idle:
                worker.say(None)
            give_up = perf_counter() + EXIT_SECONDS
            for worker in idle:
                wait([worker.process.sentinel], max(0, give_up - perf_counter()))
        finally:
            while self._workers:
                self._dismiss(self._workers[-1])

    def _hear(self, worker: "_Worker") -> list[Report]:
        reports = []
        for message in worker.read():
            if message == "started":
                worker.say(self._pickled)
            elif message == "loaded":
                worker.loaded = True
                worker.begin(self.most_seconds)
            else:
                reports.append(Report(*message))
                if reports[-1].seconds is not None:
                    worker.chunk = None
        return reports

    def _fault(self, worker: "_Worker", dead: bool) -> Exception | None:
        """Dismisses a worker that has died or taken too long, and says which."""
        if dead or worker.hung_up:
            worker.process.join(EXIT_SECONDS)
            self._dismiss(worker)
            when = "" if worker.loaded else " before it had loaded the function"
            return RuntimeError(f"a worker died{when}, with exit code {worker.process.exitcode}")
        if worker.loaded and self._timeout and perf_counter() - worker.heard > self._timeout:
            self._dismiss(worker)
            return TimeoutError(f"no value came within evaluation_timeout={self._timeout:g} s")
        return None

    def _dismiss(self, worker: "_Worker") -> None:
        worker.kill()
        self._workers.remove(worker)


class _Worker:
    """The calling process's end of one worker."""

    def __init__(self) -> None:
        self.chunk: Chunk | None = None
        self.loaded = self.hung_up = False
        self.heard = 0.0
        self._unread = bytearray()
        context = get_context("loky")
        self.line, far_line = socket.socketpair()
        far_lifeline, self._lifeline = context.Pipe(duplex=False)
        with far_line, far_lifeline, deaf_children():
            self.process = context.Process(target=_serve, args=(far_line, far_lifeline))
            self.process.start()

    def begin(self, most_seconds: float) -> None:
        assert self.chunk is not None
        self.say((self.chunk.packed, most_seconds))
        self.heard = perf_counter()

    def say(self, message: object) -> None:
        self.line.setblocking(True)
        with suppress(ConnectionError):  # `read` finds the death
            self.line.sendall(pickle.dumps(message))

    def read(self) -> list[Any]:
        """The messages that have arrived whole."""
        self.line.setblocking(False)
        try:
            while data := self.line.recv(1 << 16):
                self._unread += data
                self.heard = perf_counter()
            self.hung_up = True
        except BlockingIOError:
            pass
        except ConnectionError:
            self.hung_up = True
        messages, unread = [], self._unread
        while len(unread) >= (end := LENGTH_BYTES + int.from_bytes(unread[:LENGTH_BYTES])):
            messages.append(pickle.loads(unread[LENGTH_BYTES:end]))
            del unread[:end]
        return messages

    def kill(self) -> None:
        """Ends it, with the programs that its function started."""
        if sys.platform == "win32":
            self.process.terminate()
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            if self.process.is_alive():  # it may not lead a group yet
                os.kill(self.process.pid, signal.SIGKILL)
        self.process.join()
        self.line.close()
        self._lifeline.close()


def _serve(line: socket.socket, lifeline: Connection) -> None:
    """The life of a worker."""

    def say(message: object) -> None:
        data = pickle.dumps(message)
        line.sendall(len(data).to_bytes(LENGTH_BYTES) + data)

    die_with_parent(lifeline)
    line.setblocking(True)
    with line.makefile("rb") as orders, suppress(EOFError, ConnectionError):
        say("started")
        try:
            job = load_job(pickle.load(orders))
        except Exception as error:
            say(([], 0.0, Raised(error)))
            return
        say("loaded")
        while order := pickle.load(orders):
            for report in job.calls(*order):
                if report.raised is not None and isinstance(report.raised.error, SystemExit):
                    raise report.raised.error
                say(tuple(report))
