"""What a worker does with a chunk of strings, and what it says back."""

import pickle
import traceback
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from bism._ext.core.bits import unpack
from bism._ext.engine.outputs import plain
from bism.problem import Function


class Raised:
    """An exception that can cross to another process, with the text of its traceback."""

    def __init__(self, error: BaseException) -> None:
        self.error = error

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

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


class Report(NamedTuple):
    """News of a chunk: the values of its next calls and, with `seconds`, that it has ended."""

    values: list[Any]
    seconds: float | None = None
    raised: Raised | None = None  # by the call after those that gave values
    lost: bool = False  # that call's worker died, or was killed for taking too long


@dataclass
class Job:
    """The user's function, and how to call it."""

    function: Function
    n_bits: int
    dtype: Any
    vectorized: bool
    skip_errors: bool

    @cached_property
    def pickled(self) -> bytes:
        """By value where need be, so that lambdas and a notebook's functions travel too."""
        import cloudpickle

        try:
            function = cloudpickle.dumps(self.function)
        except Exception as error:
            error.add_note("function must be picklable, to be sent to workers")
            raise
        return pickle.dumps((function, self.n_bits, self.dtype, self.vectorized, self.skip_errors))

    def __reduce__(self) -> tuple[Any, ...]:
        return load_job, (self.pickled,)

    def calls(self, packed: bytes, most_seconds: float) -> Iterator[Report]:
        """A report for each call. It leaves the rest of a chunk that proves slow."""
        start = perf_counter()
        rows = np.frombuffer(packed, np.uint64).reshape(-1, (self.n_bits + 63) // 64)
        strings = unpack(rows, self.n_bits).astype(self.dtype, copy=False)
        arguments = [strings] if self.vectorized else strings
        for count, argument in enumerate(arguments, start=1):
            try:
                value = self._call(argument)
            except BaseException as error:
                yield Report([], perf_counter() - start, Raised(error))
                return
            seconds = perf_counter() - start
            if count == len(arguments) or seconds > most_seconds:
                yield Report([value], seconds)
                return
            yield Report([value])

    def run(self, packed: bytes, most_seconds: float) -> Report:
        """The same as one report."""
        reports = list(self.calls(packed, most_seconds))
        values = [value for report in reports for value in report.values]
        return Report(values, reports[-1].seconds, reports[-1].raised)

    def _call(self, argument: Any) -> Any:
        """The value is copied, because the function may reuse the array that it returned."""
        try:
            value = self.function(argument)
        except Exception as error:
            if not self.skip_errors:
                raise
            return Skipped(repr(error))
        return deepcopy(value) if self.vectorized else plain(value)


def load_job(pickled: bytes) -> Job:
    function, *settings = pickle.loads(pickled)
    try:
        return Job(pickle.loads(function), *settings)
    except Exception as error:
        error.add_note("a worker could not load the function")
        raise
