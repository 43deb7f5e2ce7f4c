"""Keeps Ctrl-C from landing between a worker's answer and its entry in the ledger."""

import signal
import threading
from types import FrameType
from typing import Any


class HeldInterrupt:
    """Puts the first Ctrl-C off to the end of the block. A second one goes straight through."""

    def __enter__(self) -> None:
        self._held = False
        on_main = threading.current_thread() is threading.main_thread()
        self._handler: Any = signal.getsignal(signal.SIGINT) if on_main else None
        if callable(self._handler):
            signal.signal(signal.SIGINT, self._hold)

    def _hold(self, number: int, frame: FrameType | None) -> None:
        self._held = not self._held
        if not self._held:
            self._handler(number, frame)

    def __exit__(self, *_: object) -> None:
        if callable(self._handler):
            signal.signal(signal.SIGINT, self._handler)
            if self._held:
                self._handler(signal.SIGINT, None)
