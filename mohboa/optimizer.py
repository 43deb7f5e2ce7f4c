"""The base of optimizers with several objectives."""

from collections.abc import Sequence
from typing import Unpack

from bism.engine.optimizer import Optimizer
from bism.engine.reporting import RunState
from bism.engine.settings import Options
from bism.problem import Direction, direction_signs
from bism.spaces import SpaceLike
from mohboa.reporting import front_result
from mohboa.result import Result


class MultiObjective(Optimizer[Result]):
    """Takes `directions` with one entry per objective, or one `direction` for all of them."""

    _several = True

    def __init__(
        self,
        n_bits: SpaceLike,
        *,
        direction: Direction | Sequence[Direction] | None = None,
        directions: Sequence[Direction] | None = None,
        **options: Unpack[Options],
    ) -> None:
        given = directions if direction is None else direction
        if given is None or (direction is not None and directions is not None):
            raise TypeError("give either directions, one per objective, or one direction for all")
        if not isinstance(given, str) and len(direction_signs("directions", given)) < 2:
            raise ValueError(f"directions must name at least two objectives, not {given!r}")
        super().__init__(n_bits, direction=given, **options)

    def _report(self, run: RunState) -> Result | None:
        return front_result(run)
