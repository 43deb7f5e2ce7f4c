from typing import Any, NamedTuple, final

class Event(NamedTuple):
    id: int
    stage: int
    after: int
    moment: int
    kind: str
    number: int | None
    x: bytes | None
    answer: Any
    cause: str | None

@final
class Unsaved:
    def __init__(self, stage: int, n_events: int) -> None: ...
    @property
    def evaluations(self) -> list[list[Any]]: ...
    @property
    def events(self) -> list[Event]: ...
    @property
    def stage(self) -> int: ...
    @property
    def n_events(self) -> int: ...
