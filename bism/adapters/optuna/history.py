"""What a study's trials have shown so far.

It is read from the storage, since added trials, those of other processes and some that fail
never reach a sampler's `after_trial`.
"""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from bism.adapters.optuna.scales import Scale
from bism.adapters.optuna.switches import Switches

Params = dict[str, float]  # in Optuna's internal form

# A parameter spans the ranges of this many trials: enough to cover a range that depends on
# another parameter, and few enough to follow one that the user has narrowed.
RECENT_RANGES = 10
RECENT_BRANCHES = 128  # bounds the work of recognizing a repeat
RECENT_CURVES = 50  # complete trials that a pruned one is compared with


@dataclass(frozen=True)
class Outcome:
    number: int
    params: Params
    scales: dict[str, Scale]
    losses: list[float] | None  # smaller is better in each; None for a failure
    violations: dict[str, float]

    @property
    def rank(self) -> tuple[float, list[float]]:
        return sum(max(0, each) for each in self.violations.values()), self.losses or [math.inf]


class History:
    """The ended trials in the order seen, and the parameters and constraints that they used."""

    def __init__(self, signs: Sequence[float]) -> None:
        self.signs = signs  # which turn values into losses
        self.outcomes: list[Outcome] = []
        self.constraints: dict[str, None] = {}
        self.switches = Switches()
        self.n_seen = 0
        self.open: dict[int, Params] = {}  # the trials not yet ended, with their values so far
        self._ranges: dict[str, deque[Scale]] = {}
        self.scales: dict[str, Scale] = {}
        self.distributions: dict[str, BaseDistribution] = {}  # the latest of each
        self.first_values: Params = {}
        # A branch is the set of parameters that a complete trial used.
        self._complete: dict[tuple[str, ...], dict[tuple[float, ...], Outcome]] = {}
        self._live_branches: dict[tuple[str, ...], None] = {}
        self._curves: deque[tuple[dict[int, float], float]] = deque(maxlen=RECENT_CURVES)
        self._last: FrozenTrial | None = None

    @property
    def best(self) -> Outcome:
        return min(self.outcomes, key=lambda outcome: outcome.rank)

    def leads_to(self, trials: Sequence[FrozenTrial]) -> bool:
        """False for another study's trials, such as one made anew under the same name."""
        last = self._last
        return len(trials) >= self.n_seen and (
            last is None or trials[last.number].datetime_complete == last.datetime_complete
        )

    def catch_up(self, trials: Sequence[FrozenTrial], sampled: Mapping[int, object]) -> None:
        """`sampled` has the numbers of the trials that this process is known to have run."""
        for number in [*self.open, *range(self.n_seen, len(trials))]:
            if (trial := trials[number]).state.is_finished():
                self.open.pop(number, None)
                self._record(trial, number in sampled)
            else:
                self.open[number] = _params_of(trial)
        self.n_seen = len(trials)

    def repeated_by(self, params: Params) -> Outcome | None:
        """A complete trial that these would only repeat, since the rest would go unused."""
        for branch in self._live_branches:
            values = tuple(params.get(name, math.nan) for name in branch)
            if outcome := self._complete[branch].get(values):
                return outcome
        return None

    def running_with(self, params: Params) -> Iterator[int]:
        """The numbers of the running trials that these would only repeat."""
        for number, used in self.open.items():
            if used and used.items() <= params.items() and self.is_whole(used):
                yield number

    def is_whole(self, params: Params) -> bool:
        """Whether a trial with these has suggested all that it will, as far as is known."""
        return tuple(sorted(params)) in self._complete

    def _record(self, trial: FrozenTrial, sampled: bool) -> None:
        scales = {name: Scale.of(each) for name, each in trial.distributions.items()}
        losses = self._losses(trial)
        outcome = Outcome(trial.number, _params_of(trial), scales, losses, trial.constraints)
        self.outcomes.append(outcome)
        self.constraints |= dict.fromkeys(outcome.violations)
        self._last = trial
        for name, scale in scales.items():
            if name not in self._ranges:
                self._ranges[name] = deque(maxlen=RECENT_RANGES)
                self.first_values[name] = outcome.params[name]
                # If the objective was edited, a branch within this one now goes further.
                for shorter in [each for each in self._live_branches if scales.keys() > set(each)]:
                    del self._live_branches[shorter]
            self._ranges[name].append(scale)
            self.distributions[name] = trial.distributions[name]
            if scale != self.scales.get(name):
                self.scales[name] = Scale.spanning(self._ranges[name])
        if trial.state == TrialState.COMPLETE:
            branch = tuple(sorted(outcome.params))
            values = tuple(outcome.params[name] for name in branch)
            self._complete.setdefault(branch, {})[values] = outcome
            if sampled:  # an added trial may list only some of its parameters
                self._live_branches.pop(branch, None)
                self._live_branches[branch] = None
                if len(self._live_branches) > RECENT_BRANCHES:
                    del self._live_branches[next(iter(self._live_branches))]
        categoricals = [name for name, scale in scales.items() if not scale.ordered]
        self.switches.add(outcome.params, categoricals, outcome.rank if losses else None)

    def _losses(self, trial: FrozenTrial) -> list[float] | None:
        if trial.state == TrialState.COMPLETE:
            losses = [sign * value for sign, value in zip(self.signs, trial.values, strict=True)]
            self._curves.append((trial.intermediate_values, losses[0]))
            return losses
        if trial.state == TrialState.PRUNED and len(self.signs) == 1:
            return self._forecast(trial)
        return None

    def _forecast(self, trial: FrozenTrial) -> list[float] | None:
        """Where a pruned trial would have ended, had it gained what complete ones did from there.

        It is never better than their median, so that a guess cannot lead the search.
        """
        step, sign = trial.last_step, self.signs[0]
        gains = [loss - sign * curve[step] for curve, loss in self._curves if step in curve]
        gains = [gain for gain in gains if math.isfinite(gain)]
        if step is None or not gains or math.isnan(trial.intermediate_values[step]):
            return None
        loss = sign * trial.intermediate_values[step] + median(gains)
        return [max(loss, median(loss for _, loss in self._curves))]


def _params_of(trial: FrozenTrial) -> Params:
    return {
        name: distribution.to_internal_repr(trial.params[name])
        for name, distribution in trial.distributions.items()
    }
