from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

deadline: ContextVar[float | None]

class OutOfTime(Exception): ...

def poll() -> int: ...
def untimed(function: Callable[[Any], Any], argument: Any) -> Any: ...
