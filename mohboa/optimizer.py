"""The base of optimizers with several objectives."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from bism.engine.optimizer import Optimizer
from bism.engine.settings import Options
from bism.problem import Direction, direction_signs
from bism.strings import Floats
from mohboa.result import Result


class MultiObjective(Optimizer[Result]):
    """Takes `directions` with one entry per objective, or one `direction` for all of them."""

    _several = True

    def __init__(
        self,
        n_bits: int,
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

    def _make_result(
        self, values: Floats, samples: list[int], errors: Floats, thinned: bool, **shared: Any
    ) -> Result:
        signs = np.broadcast_to(self._signs, values.shape[1])
        return Result(
            front=values,
            directions=tuple("maximize" if sign > 0 else "minimize" for sign in signs),
            thinned=thinned,
            n_samples=np.array(samples) if samples else None,
            stderr=errors if samples else None,
            terms=self._signed_terms(),
            **shared,
        )
