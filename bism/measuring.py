"""Seconds and bytes of each model-building call."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class ModelBuild(NamedTuple):
    """One call. `bytes_allocated` counts all that it allocated, freed or not."""

    kind: str
    seconds: float
    bytes_allocated: int
    peak_bytes: int


_open_lists: ContextVar[tuple[list[ModelBuild], ...]] = ContextVar("builds", default=())


@contextmanager
def measure() -> Iterator[list[ModelBuild]]:
    """Collects a report of each model that this thread builds inside the block."""
    builds: list[ModelBuild] = []
    token = _open_lists.set((*_open_lists.get(), builds))
    try:
        yield builds
    finally:
        _open_lists.reset(token)


def report(build: ModelBuild) -> None:
    for builds in _open_lists.get():
        builds.append(build)
