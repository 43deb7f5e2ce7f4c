"""Categoricals that decide which other parameters a trial uses, such as the kind of model.

One search over everything drops a choice whose own parameters were badly set at first. So trials
are shared out among a switch's choices, and each choice has a search of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from random import Random
from typing import Any

from bism.adapters.optuna.scales import Scale

# The k-th best choice gets trials in proportion to its parameters, over k to this power. The best
# of three then has two thirds. 1 and 2 did about as well on studies that select a model.
RANK_POWER = 1.5

Choice = tuple[str, float]  # a categorical's name, and one of its values


class Switches:
    """A set of trials is held as an int, with one bit for each."""

    def __init__(self) -> None:
        self._using: dict[str, int] = defaultdict(int)
        self._choosing: dict[Choice, int] = defaultdict(int)
        self._best: dict[Choice, Any] = {}
        self._attempts: Counter[Choice] = Counter()
        self._count = 0

    def add(self, params: Mapping[str, float], categoricals: list[str], rank: Any) -> None:
        """A lower `rank` is better. It is None for a trial that failed, perhaps part of the way."""
        choices = [(name, params[name]) for name in categoricals]
        self._attempts.update(choices)
        if rank is None:
            return
        bit, self._count = 1 << self._count, self._count + 1
        for name in params:
            self._using[name] |= bit
        for choice in choices:
            self._choosing[choice] |= bit
            self._best[choice] = min(rank, self._best.get(choice, rank))

    def unused_with(self, fixed: Mapping[str, float]) -> set[str]:
        """The parameters that trials with one of these choices have never used."""
        chosen = [self._choosing[each] for each in fixed.items() if each in self._choosing]
        return {name for name, using in self._using.items() for each in chosen if not using & each}

    def due(self, free: Mapping[str, Scale], random: Random) -> list[Choice]:
        """One switch's choices, with those most due a trial first, or none.

        A switch is used as often as its parameters are a share of all. Shared ones are learned
        faster by one search.
        """
        usage, governed = Counter(self._using.values()), Counter[str]()
        for (name, _), trials in self._choosing.items():
            # All that is new in one trial has the same set, so that shows nothing.
            if name in free and trials != self._using[name] and trials.bit_count() > 1:
                governed[name] += usage[trials]
        draw = random.random() * max(governed.total(), len(self._using) - len(+governed))
        for name, count in governed.items():
            if (draw := draw - count) < 0:
                return self._in_turn(name, free[name].steps + 1)
        return []

    def _in_turn(self, name: str, n_choices: int) -> list[Choice]:
        choices: list[Choice] = [(name, value) for value in range(n_choices)]
        ranked = sorted(self._best.keys() & choices, key=lambda each: (self._best[each], each))
        ranked += [each for each in choices if each not in self._best]

        def effort(place: int) -> float:
            trials = self._choosing.get(ranked[place], 0)
            n_params = max(1, sum(bool(using & trials) for using in self._using.values()))
            return float(self._attempts[ranked[place]] / n_params * (1 + place) ** RANK_POWER)

        return [ranked[place] for place in sorted(range(n_choices), key=effort)]
