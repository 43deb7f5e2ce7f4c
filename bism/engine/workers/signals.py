"""Keeps Ctrl-C and SIGTERM from landing between a worker's answer and its entry in the ledger."""

import signal
import threading
from types import FrameType
from typing import Any


class HeldInterrupt:
    """Puts the first signal off to the end of the block. A second one goes straight through."""

    def __enter__(self) -> None:
        self._held: int | None = None
        self._handlers: dict[int, Any] = {}
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
                if callable(signal.getsignal(number)):
                    self._handlers[number] = signal.signal(number, self._hold)

    def _hold(self, number: int, frame: FrameType | None) -> None:
        self._held = number if self._held is None else None
        if self._held is None:
            self._handlers[number](number, frame)

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self._held is not None:
            self._handlers[self._held](self._held, None)
