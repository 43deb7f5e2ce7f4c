from collections.abc import Callable
from typing import Any, final

from bism._ext.engine.ledger import Ledger

@final
class Serial:
    def __init__(
        self,
        ledger: Ledger,
        function: Callable[[Any], Any],
        vectorized: bool,
        skip_errors: bool,
        by_batch: bool,
        tick: Callable[[], None] | None,
        save: Callable[[], None] | None,
    ) -> None: ...
    def step(self) -> None: ...
    def beside(self, callback: Callable[[Any], object], result: Any) -> object: ...
    def finish(self, error: BaseException | None) -> None: ...
