"""What the benchmarks share: a timed function, and Markdown tables printed a row at a time."""

from collections.abc import Callable
from time import perf_counter
from typing import Any


class Timed:
    """Counts the strings that a function sees, and its time."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function, self.count, self.seconds = function, 0, 0.0

    def __call__(self, strings: Any) -> Any:
        start = perf_counter()
        values = self.function(strings)
        self.count += 1 if strings.ndim == 1 else len(strings)
        self.seconds += perf_counter() - start
        return values


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
