"""A Dask Client as a pool."""

import asyncio
import threading
from time import perf_counter
from typing import Any
from uuid import uuid4

from distributed import KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker

from bism.engine.workers.capacity import dask_client, executor_capacity
from bism.engine.workers.executors import Futures
from bism.engine.workers.job import Job, Order, Raised, Report, Task, load
from bism.engine.workers.pool import Chunk

LOOK_SECONDS = 0.2  # between questions to the scheduler

_loading = threading.Lock()


class Cluster(Futures):
    chunk_seconds = 0.04
    names_culprits = False  # Dask blames every task of a worker that dies

    def __init__(self, job: Job, executor: Any) -> None:
        self._client = dask_client(executor)
        if self._client.asynchronous:
            raise ValueError("executor must be a Client made without asynchronous=True")
        super().__init__(job, executor)
        self.capacity = executor_capacity(self._client) or 0
        self._placement = {} if executor is self._client else executor._kwargs
        self._name = f"bism-{uuid4().hex}"
        self._n_sent = 0
        self._next_look = perf_counter() + LOOK_SECONDS
        self._stopping = False
        self._idle_before: set[Chunk] = set()
        self._idle: set[Chunk] = set()
        holder = _Holder(job.pickled)
        self._client.register_plugin(_Janitor(self._name, self._client.id), name=self._name)
        self._client.register_plugin(holder, name=self._name)

    def receive(self, timeout: float) -> list[tuple[Chunk, Report]]:
        if perf_counter() >= self._next_look and self._client.status == "running":
            self._look()
        return super().receive(timeout)

    def recall(self, chunk: Chunk) -> bool:
        """Dask cancels running tasks too, so this takes only those twice seen not to be running."""
        self._stopping = True
        if chunk not in self._idle or self._futures[chunk].done():
            return False
        self._futures.pop(chunk).cancel()
        return True

    def close(self) -> None:
        if self._client.status == "running":
            super().close()
            self._client.unregister_worker_plugin(self._name)
            self._client.unregister_scheduler_plugin(self._name)

    def _look(self) -> None:
        self.capacity = executor_capacity(self._client) or 0
        if self._stopping:
            running = {key for keys in self._client.call_stack().values() for key in keys}
            idle = {chunk for chunk, future in self._futures.items() if future.key not in running}
            self._idle, self._idle_before = idle & self._idle_before, idle
        self._next_look = perf_counter() + LOOK_SECONDS

    def _submit(self, order: Order) -> Any:
        self._n_sent += 1
        # Dask merges tasks with equal keys, and a noisy run repeats strings.
        keywords = self._placement | {"key": (self._name, self._n_sent)}
        return self._client.submit(_evaluate, self._name, order, **keywords)

    def _failure(self, error: Exception) -> Report:
        return Report([], 0.0, Raised(error), lost=isinstance(error, KilledWorker))


class _Holder(WorkerPlugin):
    """Brings the function once to each worker, also to those that join or restart later."""

    def __init__(self, pickled: bytes) -> None:
        self.job: Task | bytes = pickled


class _Janitor(SchedulerPlugin):
    """Frees the function if its client goes away in mid-run."""

    def __init__(self, name: str, client: str) -> None:
        self._name, self._client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._name)
            if self._name in scheduler.worker_plugins:
                removal = scheduler.unregister_worker_plugin(None, self._name)
                self._task = asyncio.ensure_future(removal)


def _evaluate(name: str, order: Order) -> Report:
    holder: Any = get_worker().plugins[name]
    with _loading:
        if isinstance(holder.job, bytes):
            holder.job = load(holder.job)
    report: Report = holder.job.run(order)
    return report
