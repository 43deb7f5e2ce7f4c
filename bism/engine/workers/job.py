"""What a worker does with an order, and what it says back."""

import pickle
import traceback
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from time import perf_counter
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
import numpy as np

from bism._ext.core.interrupt import exit_error
from bism._ext.engine.outputs import plain
from bism.engine.workers.noise import Streams
from bism.problem import Function
from bism.spaces import Space


class Raised:
    """An exception that can cross to another process, with the text of its traceback."""

    def __init__(self, error: BaseException) -> None:
        self.error = error

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            pickled = cloudpickle.dumps(self.error)
        except Exception:
            pickled = b""
        return _rebuild_raised, (pickled, repr(self.error), traceback.format_exception(self.error))


def _rebuild_raised(pickled: bytes, summary: str, lines: list[str]) -> Raised:
    try:
        error = pickle.loads(pickled)
    except Exception:
        error = RuntimeError(f"the function raised {summary}")
    error.__cause__ = RuntimeError("in the worker:\n" + "".join(lines).rstrip())
    return Raised(error)


class Skipped(NamedTuple):
    """In place of the value of a call that raised under on_error="skip"."""

    error: str


class Order(NamedTuple):
    """Work for one worker."""

    content: Any
    most_seconds: float  # after this it hands back the rest
    noise_sources: int  # the generators that a new copy of the function seeds afresh at once


class Report(NamedTuple):
    """News of an order: the values of its next calls and, with `seconds`, that it has ended."""

    values: list[Any]
    seconds: float | None = None
    raised: Raised | None = None  # by the call after those that gave values
    lost: bool = False  # that call's worker died, or was killed for taking too long
    moved: int = 0  # the generators that the last calls drew from
    first_call: bool = False  # of that copy of the function


@dataclass
class Task:
    """A function to call once for each order, with its content."""

    function: Function

    def __post_init__(self) -> None:
        self.streams: Streams | None = None  # only a copy has them

    @cached_property
    def pickled(self) -> bytes:
        """By value where need be, so that lambdas and a notebook's functions travel too."""
        arguments = [getattr(self, field.name) for field in fields(self)]
        try:
            return bytes(cloudpickle.dumps((type(self), arguments, uuid4())))
        except Exception as error:
            error.add_note("function must be picklable, to be sent to workers")
            raise

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_once, (self.pickled,)

    def calls(self, order: Order) -> Iterator[Report]:
        """A report for each call. It leaves the rest of an order that proves slow."""
        start, arguments, streams = perf_counter(), self._arguments(order.content), self.streams
        for count, argument in enumerate(arguments, start=1):
            try:
                if streams:
                    streams.before_call(order.noise_sources)
                value = self._call(argument)
                seconds = perf_counter() - start
                last = count == len(arguments) or seconds > order.most_seconds
                moved = streams.after_call(last) if streams else 0
            except BaseException as error:
                yield Report([], perf_counter() - start, Raised(error))
                return
            if last:
                first_call = streams is not None and streams.n_calls == 1
                yield Report([value], seconds, moved=moved, first_call=first_call)
                return
            yield Report([value])

    def run(self, order: Order) -> Report:
        """The same as one report."""
        reports = list(self.calls(order))
        return reports[-1]._replace(values=[value for each in reports for value in each.values])

    def _arguments(self, content: Any) -> Sequence[Any]:
        return [content]

    def _call(self, argument: Any) -> Any:
        try:
            return self.function(argument)
        except SystemExit as stop:
            raise exit_error(stop, "the function") from stop


@dataclass
class Job(Task):
    """The user's function, and how to call it on packed strings."""

    space: Space
    dtype: Any
    vectorized: bool
    skip_errors: bool

    def _arguments(self, content: bytes) -> Any:
        rows = np.frombuffer(content, np.uint64).reshape(-1, self.space.variables.n_words)
        if self.vectorized:
            return [self.space.batch(rows, self.dtype)]
        return self.space.points(rows, self.dtype)

    def _call(self, argument: Any) -> Any:
        """The value is copied, because the function may reuse the array that it returned."""
        try:
            value = super()._call(argument)
        except Exception as error:
            if not self.skip_errors:
                raise
            return Skipped(repr(error))
        return deepcopy(value) if self.vectorized else plain(value)


def load(pickled: bytes) -> Task:
    try:
        kind, arguments, _ = pickle.loads(pickled)
    except (Exception, SystemExit) as error:
        failure = error if isinstance(error, Exception) else RuntimeError(repr(error))
        failure.add_note("a worker could not load the function")
        raise failure from error.__cause__
    task: Task = kind(*arguments)
    task.streams = Streams(arguments)  # a space's values may draw too
    return task


@lru_cache(maxsize=1)
def _load_once(pickled: bytes) -> Task:
    """An executor sends the function with every order. Its uuid tells one run from the next."""
    return load(pickled)
