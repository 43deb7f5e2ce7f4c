"""Seconds and bytes of each model-building call."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import get_ident
from typing import NamedTuple

MODEL_KINDS = frozenset(
    {"matrix", "partition", "blocks", "structure", "refit", "polynomial", "regression", "gaussian"}
)


class ModelBuild(NamedTuple):
    """One call. `bytes_allocated` counts all that it allocated, freed or not."""

    kind: str
    seconds: float
    bytes_allocated: int
    peak_bytes: int


class _Collector(NamedTuple):
    builds: list[ModelBuild]
    all_steps: bool
    thread: int  # a thread may be started with a copy of its parent's context


_collectors: ContextVar[tuple[_Collector, ...]] = ContextVar("collectors", default=())


@contextmanager
def measure(*, all_steps: bool = False) -> Iterator[list[ModelBuild]]:
    """Collects a report of each model that this thread builds inside the block.

    With `all_steps`, it also collects the other steps of a generation, such as sampling.
    """
    builds: list[ModelBuild] = []
    token = _collectors.set((*_collectors.get(), _Collector(builds, all_steps, get_ident())))
    try:
        yield builds
    finally:
        _collectors.reset(token)


def report(kind: str, seconds: float, bytes_allocated: int, peak_bytes: int) -> None:
    for builds, all_steps, thread in _collectors.get():
        if (all_steps or kind in MODEL_KINDS) and thread == get_ident():
            builds.append(ModelBuild(kind, seconds, bytes_allocated, peak_bytes))
