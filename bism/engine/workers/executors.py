"""Any `concurrent.futures.Executor` as a pool."""

import os
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from bism.engine.workers.capacity import executor_capacity
from bism.engine.workers.job import Job, Order, Raised, Report
from bism.engine.workers.pool import Chunk, Pool

UNKNOWN_CAPACITY = 256
MOST_NAMED = 16


class Futures(Pool):
    """The executor stays the user's: it is never shut down."""

    chunk_seconds = 0.005
    queues = True

    def __init__(self, job: Job, executor: Any) -> None:
        # A high guess keeps a large executor busy, but would cut a vectorized call into crumbs.
        guess = (os.cpu_count() or 1) if job.vectorized else UNKNOWN_CAPACITY
        self.capacity = executor_capacity(executor) or guess
        self.copies = not isinstance(executor, ThreadPoolExecutor)
        self._job, self._executor = job, executor
        self._futures: dict[Chunk, Any] = {}
        self._done: SimpleQueue[Chunk] = SimpleQueue()

    def send(self, chunk: Chunk) -> None:
        try:
            future = self._futures[chunk] = self._submit(chunk.order)
        except BrokenExecutor as error:
            raise self._explained(error) from None
        done = self._done
        future.add_done_callback(lambda _: done.put(chunk))

    def receive(self, timeout: float) -> list[tuple[Chunk, Report]]:
        chunks = []
        with suppress(Empty):
            chunks.append(self._done.get(timeout=timeout))
        while not self._done.empty():
            chunks.append(self._done.get())
        news = [(chunk, self._report(chunk)) for chunk in chunks if chunk in self._futures]
        for chunk, _ in news:
            del self._futures[chunk]
        return news

    def recall(self, chunk: Chunk) -> bool:
        recalled: bool = self._futures[chunk].cancel()
        if recalled:
            del self._futures[chunk]
        return recalled

    def close(self) -> None:
        while self._futures:
            self._futures.popitem()[1].cancel()

    def _submit(self, order: Order) -> Any:
        return self._executor.submit(self._job.run, order)

    def _report(self, chunk: Chunk) -> Report:
        try:
            report: Report = self._futures[chunk].result()
        except Exception as error:
            return self._failure(error)
        return report

    def _failure(self, error: Exception) -> Report:
        broken = isinstance(error, BrokenExecutor)
        return Report([], 0.0, Raised(self._explained(error) if broken else error))

    def _explained(self, error: Exception) -> Exception:
        """A broken executor fails all its tasks and takes no more, so skipping cannot help."""
        out = [trial for chunk in self._futures for trial in chunk.trials][:MOST_NAMED]
        strings = [self._job.space.describe(np.frombuffer(it.packed, np.uint64)) for it in out]
        explained = type(error)(
            f"{error} The executor cannot go on, but workers= outlives a death. "
            f"The first strings that were out: {', '.join(strings) or 'none'}"
        )
        explained.__cause__ = error.__cause__
        return explained
