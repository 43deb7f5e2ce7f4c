"""What local processes, executors and Dask have in common."""

from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass, field

from bism._ext.engine.trial import Trial
from bism.engine.workers.job import Order, Report


@dataclass(eq=False, slots=True)
class Chunk:
    order: Order
    trials: deque[Trial] = field(default_factory=deque)  # those still without a value
    size: int = 1
    alone: bool = False  # nothing else of this run is out with it


class Pool(ABC):
    """Somewhere to evaluate."""

    capacity: int  # chunks that it works on at once
    chunk_seconds: float  # of work, enough to hide the cost of sending it
    queues = False  # it takes chunks beyond its capacity
    streams = False  # it reports each value at once, not only at the end of a chunk
    names_culprits = True  # a lost call is surely the one at fault
    copies = True  # its workers call copies of the function

    @abstractmethod
    def send(self, chunk: Chunk) -> None: ...

    @abstractmethod
    def receive(self, timeout: float) -> list[tuple[Chunk, Report]]: ...

    @abstractmethod
    def recall(self, chunk: Chunk) -> bool:
        """Takes a chunk back, if no worker has begun it."""

    @abstractmethod
    def close(self) -> None:
        """Abandons whatever is left."""
