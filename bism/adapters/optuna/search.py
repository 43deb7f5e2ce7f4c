"""One optimizer, kept in step with a study's history."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from bism.adapters.optuna.history import History, Outcome, Params
from bism.adapters.optuna.scales import Scale
from bism.constrained import Constrained

Point = dict[str, int]  # for each parameter searched, the index of its value
# Values that are not the search's to choose. None stands for one that no trial has had, and then
# the search learns from trials with any value.
Settled = dict[str, float | None]

# New parameters and ranges are taken in together, once the study has grown by this share or
# this many trials. So a study with hundreds of conditional parameters rebuilds a few times.
REBUILD_SHARE, REBUILD_TRIALS = 0.25, 50
# A trial still running after this many others have ended is taken for lost, to free the search.
ABANDONED_AFTER = 100
# The optimizer does not know which parameters a trial will use. After this many proposals that
# only repeat a trial, one of that trial's own parameters is changed instead.
MOST_REPEATS = 3
MOST_VARIATIONS = 200  # so many in a row that repeat a trial mean that few are left, or none


@dataclass
class _Running:
    since: int  # how many trials had ended when it began
    points: list[Point] = field(default_factory=list)


class Search:
    """Searches the parameters known when it was built, apart from the `settled` ones.

    It learns from every trial that agrees with those, whoever proposed it.
    """

    def __init__(self, history: History, settled: Settled, build: Callable[..., Any]) -> None:
        self._history, self._settled = history, settled.keys() | set()
        self._fixed = {name: value for name, value in settled.items() if value is not None}
        self._scales, self._constraints = self._free_scales(), list(history.constraints)
        self._n_told, self._n_counted = 0, len(history.outcomes)
        n_own = sum(self._agrees(outcome.params) for outcome in history.outcomes)
        self._wait = min(REBUILD_TRIALS, REBUILD_SHARE * n_own)
        self._running: dict[int, _Running] = {}
        self.optimizer: Any = None
        if self._scales:
            space = {_key(name): scale.variable for name, scale in self._scales.items()}
            # With other values fixed, the best trial is a good guess but no longer a known one.
            best = history.best
            untried = best.losses is not None and not self._admits(best.params)
            self.optimizer = build(space, initial=[self._point(best.params)] if untried else None)

    def is_outdated(self) -> bool:
        outcomes = self._history.outcomes
        self._wait -= sum(self._agrees(outcome.params) for outcome in outcomes[self._n_counted :])
        self._n_counted = len(outcomes)
        due = self.optimizer is None or self._wait <= 0
        return due and (
            self._free_scales() != self._scales
            or len(self._history.constraints) != len(self._constraints)
        )

    def propose(self, number: int, random: Random, may_repeat: bool) -> Params:
        """The values for that trial. They are empty if there is nothing new to try."""
        if self.optimizer is None:
            return {}
        self._catch_up()
        history, repeated = self._history, None
        unsearched = {name: scale.draw(random) for name, scale in history.scales.items()}
        for _ in range(MOST_REPEATS):
            if not (points := self.optimizer.ask(1, wait=False)):
                break
            params = unsearched | self._params(points[0]) | self._fixed
            if not may_repeat and (repeated := history.repeated_by(params)):
                self._tell(points[0], repeated)
                continue
            # A trial that is running with these very values will answer for them.
            owner = number if may_repeat else next(history.running_with(params), number)
            running = self._running.setdefault(owner, _Running(len(history.outcomes)))
            running.points.append(points[0])
            if owner == number:
                return params
        return self._variation(unsearched, (repeated or history.best).params, random)

    def _variation(self, unused: Params, used: Params, random: Random) -> Params:
        history = self._history
        names = [name for name in used if name not in self._settled] or list(self._scales)
        params = unused | used | self._fixed
        for attempt in range(MOST_VARIATIONS):
            if attempt < MOST_VARIATIONS // 2:  # after that the changes add up, and lead further
                params |= used | self._fixed
            name = random.choice(names if attempt < MOST_VARIATIONS // 2 else list(self._scales))
            params[name] = history.scales[name].near(params[name], random)
            if not history.repeated_by(params) and not list(history.running_with(params)):
                return params
        return {}

    def _catch_up(self) -> None:
        history = self._history
        for outcome in history.outcomes[self._n_told :]:
            running = self._running.pop(outcome.number, _Running(0))
            followed = [self._followed(point, outcome) for point in running.points]
            informative = outcome.losses is not None or history.is_whole(outcome.params)
            if not any(followed) and informative and self._admits(outcome.params):
                self._tell(self._point(outcome.params), outcome)
            for point, was_followed in zip(running.points, followed, strict=True):
                self._tell(point, outcome if was_followed else None)
        self._n_told = len(history.outcomes)
        for number, running in list(self._running.items()):
            if self._n_told - running.since > ABANDONED_AFTER:
                for point in self._running.pop(number).points:
                    self._tell(point, None)

    def _followed(self, point: Point, outcome: Outcome) -> bool:
        """False if something else chose one of the trial's values, such as another sampler."""
        params = self._params(point)
        return all(
            outcome.scales[name].nearest(params[name]) == outcome.scales[name].nearest(value)
            for name, value in outcome.params.items()
            if name in self._scales
        )

    def _tell(self, point: Point, outcome: Outcome | None) -> None:
        value: Any = math.nan
        if outcome is not None and outcome.losses is not None:
            value = outcome.losses if len(outcome.losses) > 1 else outcome.losses[0]
            if self._constraints:
                margins = [-outcome.violations.get(key, 0) for key in self._constraints]
                value = Constrained(value, margins)
        self.optimizer.tell([point], [value])

    def _free_scales(self) -> dict[str, Scale]:
        scales = self._history.scales.items()
        settled = self._settled | self._history.switches.unused_with(self._fixed)
        return {name: scale for name, scale in scales if scale.steps and name not in settled}

    def _agrees(self, params: Params) -> bool:
        return all(params.get(name, value) == value for name, value in self._fixed.items())

    def _admits(self, params: Params) -> bool:
        scales = self._scales.items()
        within = (each.low <= params[name] <= each.high for name, each in scales if name in params)
        return self._agrees(params) and all(within)

    def _point(self, params: Params) -> Point:
        """Unused parameters all take one value, so that they do not look like differences."""
        params = self._history.first_values | params
        return {_key(name): scale.index_of(params[name]) for name, scale in self._scales.items()}

    def _params(self, point: Point) -> Params:
        return {name: scale.value_at(point[_key(name)]) for name, scale in self._scales.items()}


def _key(name: str) -> str:
    """Optuna allows an empty name, and a space does not."""
    return f":{name}"
