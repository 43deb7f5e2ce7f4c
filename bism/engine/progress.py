"""The progress bar."""

from collections.abc import Callable

from tqdm import tqdm

from bism._ext.engine.ledger import Ledger
from bism.engine.result import BaseResult, Result
from bism.engine.settings import Options


class _Bar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # tqdm's monitor thread would outlive the run


class ProgressBar:
    """Evaluations and the best so far, on standard error."""

    def __init__(
        self, ledger: Ledger, options: Options, result: Callable[[], BaseResult | None]
    ) -> None:
        self._ledger = ledger
        self._result = result
        self._bar = _Bar(
            total=options["max_evaluations"],
            initial=ledger.evaluations,
            unit=" evaluations",
            unit_scale=True,
            miniters=0,
            leave=False,
        )

    def update(self) -> None:
        drawn = self._bar.update(self._ledger.evaluations - self._bar.n)
        if drawn and (result := self._result()) is not None:
            if not result.feasible:
                self._bar.set_postfix_str("none feasible")
            elif isinstance(result, Result):
                self._bar.set_postfix_str(f"best {result.fitness:.8g}")
            else:
                self._bar.set_postfix_str(f"{len(result.x):,} points")

    def close(self) -> None:
        self._bar.close()
