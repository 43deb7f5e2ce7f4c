"""From the state of a run with several objectives to its result."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bism.engine.reporting import Report, RunState
from bism.strings import Floats
from mohboa.result import Result


class FrontReport(Report):
    front = property(Report._values)
    directions = property(Report._directions)
    terms = property(Report._terms)

    @property
    def x(self) -> Any:
        return self._space.points(self._answer, self._dtype)

    @property
    def thinned(self) -> bool:
        return self._standings.thinned

    @property
    def history(self) -> list[tuple[int, float]]:
        return self._standings.history()

    @property
    def n_samples(self) -> NDArray[np.int64] | None:
        samples = self._standings.samples()
        return None if samples is None else samples[0]

    @property
    def stderr(self) -> Floats | None:
        samples = self._standings.samples()
        return None if samples is None else samples[1]


def front_result(run: RunState) -> Result | None:
    return FrontReport.result(Result, run)
