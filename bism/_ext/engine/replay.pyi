from collections.abc import Iterator
from typing import Any, final

from bism._ext.engine.ledger import Ledger

def unsaved_rows(ledger: Ledger) -> list[list[Any]]: ...

@final
class Replay:
    def __init__(self, ledger: Ledger, n_objectives: int) -> None: ...
    def play(self, rows: Iterator[tuple[Any, ...]], count: int) -> bool: ...
