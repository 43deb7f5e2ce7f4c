"""The pool of local processes, for `workers=`.

Each worker has a pipe of its own and reports every value at once, so a death costs only the string
at fault.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import wait
from time import perf_counter
from typing import Any

from bism.engine.workers.job import Order, Raised, Report, Task
from bism.engine.workers.noise import EVERY_GENERATOR
from bism.engine.workers.pool import Chunk, Pool
from bism.engine.workers.worker import WATCH_SECONDS, Worker

EXIT_SECONDS = 0.4  # for an idle worker to run its exit handlers
MOST_ON_WINDOWS = 60  # it waits on at most 64 handles, of which Python needs some


class _Hand(Worker):
    """A worker, and what it is doing."""

    chunk: Chunk | None = None
    loaded = False
    heard = 0.0

    def begin(self) -> None:
        assert self.chunk is not None
        self.say(self.chunk.order)
        self.heard = perf_counter()


class Processes(Pool):
    chunk_seconds = 0.005
    streams = True

    def __init__(self, task: Task, capacity: int, timeout: float | None = None) -> None:
        if sys.platform == "win32" and capacity > MOST_ON_WINDOWS:
            raise ValueError(
                f"workers must be at most {MOST_ON_WINDOWS} on Windows, not {capacity}; "
                "for more, pass a Dask Client as executor"
            )
        self.capacity = capacity
        self._pickled, self._timeout = task.pickled, timeout
        self._workers: list[_Hand] = []  # started as they are needed
        self._next_look = 0.0

    def send(self, chunk: Chunk) -> None:
        worker = next((worker for worker in self._workers if worker.chunk is None), None)
        if worker is not None and worker.process.poll() is not None:
            self._dismiss(worker)
            worker = None
        if worker is None:
            self._workers.append(worker := _Hand())
        worker.chunk = chunk
        if worker.loaded:
            worker.begin()

    def receive(self, timeout: float) -> list[tuple[Chunk, Report]]:
        busy = self._busy()
        readable = set(wait([worker.line for worker in busy], timeout))
        # A dead worker's own forks can hold its pipe open, so silence proves nothing.
        if look := perf_counter() >= self._next_look:
            self._next_look = perf_counter() + timeout
        news = []
        for worker in busy:
            chunk = worker.chunk
            assert chunk is not None
            dead = look and worker.process.poll() is not None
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
                worker.wait(give_up - perf_counter())
        finally:
            while self._workers:
                self._dismiss(self._workers[-1])

    def map(self, contents: Sequence[Any], noisy: bool) -> Iterator[Any]:
        """The task's values, in order. A call starts only when a worker is free for it."""
        sources = EVERY_GENERATOR if noisy else 0
        chunks = [Chunk(Order(content, math.inf, sources)) for content in contents]
        unsent = chunks[::-1]
        reports: dict[Chunk, Report] = {}
        for chunk in chunks:
            while chunk not in reports:
                while unsent and len(self._busy()) < self.capacity:
                    self.send(unsent.pop())
                reports.update(self.receive(WATCH_SECONDS))
            if (raised := reports[chunk].raised) is not None:
                raise raised.error
            yield reports[chunk].values[0]

    def _busy(self) -> list[_Hand]:
        return [worker for worker in self._workers if worker.chunk is not None]

    def _hear(self, worker: _Hand) -> list[Report]:
        reports = []
        for message in worker.read():
            worker.heard = perf_counter()
            if message == "started":
                worker.give(self._pickled)
            elif message == "loaded":
                worker.loaded = True
                worker.begin()
            else:
                reports.append(Report(*message))
                if reports[-1].seconds is not None:
                    worker.chunk = None
        return reports

    def _fault(self, worker: _Hand, dead: bool) -> Exception | None:
        """Dismisses a worker that has died or taken too long, and says which."""
        if dead or worker.hung_up:
            worker.wait(EXIT_SECONDS)
            self._dismiss(worker)
            when = "" if worker.loaded else " before it had loaded the function"
            return RuntimeError(f"a worker died{when}, with exit code {worker.process.returncode}")
        if worker.loaded and self._timeout and perf_counter() - worker.heard > self._timeout:
            self._dismiss(worker)
            return TimeoutError(f"no value came within evaluation_timeout={self._timeout:g} s")
        return None

    def _dismiss(self, worker: _Hand) -> None:
        worker.kill()
        self._workers.remove(worker)
