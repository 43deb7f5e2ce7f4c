from contextvars import ContextVar

deadline: ContextVar[float | None]

class OutOfTime(Exception): ...

def poll() -> int: ...
