"""An Optuna distribution as a variable whose values are numbered from 0.

Values here are in Optuna's internal form: a number, or the position of a categorical's choice.
"""

import math
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

import bism
from bism.adapters import GRID_STEPS

MOST_STEPS = 2**53  # Optuna stores values as floats, which tell no more apart


class Scale(NamedTuple):
    """`steps` + 1 values from `low` to `high`, evenly spaced, or evenly in their logarithms."""

    low: float
    high: float
    step: float | None
    log: bool = False
    whole: bool = False
    ordered: bool = True

    @classmethod
    def of(cls, distribution: BaseDistribution) -> "Scale":
        if isinstance(distribution, CategoricalDistribution):
            return cls(0, len(distribution.choices) - 1, 1, whole=True, ordered=False)
        if not isinstance(distribution, IntDistribution | FloatDistribution):
            raise TypeError(f"{distribution!r} is not a categorical, integer or float distribution")
        whole = isinstance(distribution, IntDistribution)
        return cls(distribution.low, distribution.high, distribution.step, distribution.log, whole)

    @classmethod
    def spanning(cls, scales: Sequence["Scale"]) -> "Scale":
        """The last of the scales, stretched over those of its kind."""
        last = scales[-1]
        kin = {scale for scale in scales if (scale.log, scale.ordered) == (last.log, last.ordered)}
        low, high = min(scale.low for scale in kin), max(scale.high for scale in kin)
        aligned = all(
            scale.step == last.step and not (scale.low - low) % (last.step or 1) for scale in kin
        )
        return last._replace(low=low, high=high, step=last.step if aligned else None)

    @property
    def steps(self) -> int:
        if self.low == self.high:
            return 0
        if self.step is None:
            return GRID_STEPS
        if self.log:  # enough to reach each of the largest integers, which lie closest
            return min(GRID_STEPS, math.ceil(self.high * math.log(self.high / self.low)))
        return min(MOST_STEPS, round((self.high - self.low) / self.step))

    @property
    def variable(self) -> Any:
        indices = range(self.steps + 1)
        return indices if self.ordered else bism.Choice(indices)

    def value_at(self, index: int) -> float:
        steps = self.steps
        if not 0 < index < steps:
            return self.high if index > 0 else self.low
        share = index / steps
        if self.log:
            value = math.exp((1 - share) * math.log(self.low) + share * math.log(self.high))
            return self.nearest(value)
        return self.nearest((1 - share) * self.low + share * self.high)

    def index_of(self, value: float) -> int:
        if not self.low < value < self.high:
            return self.steps if value > self.low else 0
        low, high, at = (math.log(x) if self.log else x / 2 for x in (self.low, self.high, value))
        return round((at - low) / (high - low) * self.steps)

    def draw(self, random: Random) -> float:
        return self.value_at(random.randint(0, self.steps))

    def near(self, value: float, random: Random) -> float:
        """Any choice, or a step along the range, as likely to be short as long."""
        if not self.ordered:
            return self.draw(random)
        step = random.randint(1, 2 ** random.randrange(max(1, self.steps.bit_length())))
        return self.value_at(self.index_of(value) + random.choice((-step, step)))

    def nearest(self, value: float) -> float:
        """The closest value that the distribution allows."""
        if self.step is not None:
            value = self.low + round((value - self.low) / self.step) * self.step
        return min(max(round(value) if self.whole else value, self.low), self.high)
