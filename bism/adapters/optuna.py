"""An Optuna sampler for parameters with two values."""

import math
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from bism.adapters import RUN_KEYWORDS, refuse_keywords
from bism.api import METHODS, method_class
from bism.checks import check_choice
from bism.constrained import Constrained
from bism.extras import needs_extra
from bism.seeds import Seed, resolve_seed

with needs_extra("optuna"):
    from optuna import Study
    from optuna.distributions import (
        BaseDistribution,
        CategoricalDistribution,
        FloatDistribution,
        IntDistribution,
    )
    from optuna.samplers import BaseSampler, RandomSampler
    from optuna.trial import FrozenTrial, TrialState

# A trial still running after this many others have ended is taken for lost, to free the search.
ABANDONED_AFTER = 500


class Sampler(BaseSampler):
    """Searches a study's two-valued parameters together, for one objective.

    Those are categoricals with two choices, and integers or stepped floats with two values. Any
    other parameter goes to `independent_sampler`, a `RandomSampler` by default.
    `settings` are the method's keywords.
    """

    _several_methods: ClassVar[Mapping[str, str] | None] = None

    def __init__(
        self,
        method: str = "hybrid",
        *,
        seed: Seed = None,
        independent_sampler: BaseSampler | None = None,
        **settings: Any,
    ) -> None:
        refuse_keywords(settings, RUN_KEYWORDS | {"initial", "target", "patience"}, "Optuna")
        self._method = check_choice("method", method, {**METHODS, **(self._several_methods or {})})
        self._seed, self._settings = resolve_seed(seed), settings
        self._independent = independent_sampler or RandomSampler(self._seed % 2**32)
        self._follower: _Follower | None = None
        self._lock = threading.Lock()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self._others(self._independent.infer_relative_search_space(study, trial))

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self._independent.sample_relative(study, trial, search_space)

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """A trial's first call draws its whole string, and the later ones read from that."""
        if (pair := _two_values(param_distribution)) is None:
            return self._independent.sample_independent(
                study, trial, param_name, param_distribution
            )
        with self._lock:
            assert self._follower is not None
            return pair[self._follower.bit(study, trial.number, param_name)]

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        with self._lock:
            follower = self._follower
            if follower is None or not follower.follows(study, trial):
                self._follower = _Follower(
                    study, self._class_for(study), self._seed, self._settings
                )
        self._independent.before_trial(study, trial)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._independent.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._independent.reseed_rng()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_lock": threading.Lock()}

    def _class_for(self, study: Study) -> Any:
        if len(study.directions) == 1:
            return method_class(METHODS, self._method)
        if self._several_methods is None:
            raise ValueError("for several objectives, use mohboa.adapters.optuna.Sampler")
        return method_class(self._several_methods, self._method)

    @staticmethod
    def _others(space: dict[str, BaseDistribution]) -> dict[str, BaseDistribution]:
        return {name: each for name, each in space.items() if _two_values(each) is None}


class _Follower:
    """Keeps an optimizer in step with one study.

    It reads outcomes from the study's trials, since added trials, those of other processes and
    some that fail never reach `after_trial`.
    """

    def __init__(self, study: Study, method: Any, seed: int, settings: dict[str, Any]) -> None:
        self._study_name = study.study_name
        self._method, self._settings = method, settings | {"seed": seed, "patience": 2**62}
        self._random = np.random.default_rng([seed, 1])
        self._positions: dict[str, int] = {}
        self._constraints: dict[str, None] = {}
        self._optimizer: Any = None
        self._strings: dict[int, list[bool]] = {}  # by trial number, until the trial ends
        self._spare: deque[list[bool]] = deque()  # asked for, but overridden by fixed parameters
        self._open: dict[int, int] = {}  # trials not yet ended, with `_n_ended` when first seen
        self._n_seen = self._n_ended = 0

    def follows(self, study: Study, trial: FrozenTrial) -> bool:
        """False for another study, also one that was made anew under the same name."""
        unseen = trial.number >= self._n_seen or trial.number in self._open
        return study.study_name == self._study_name and unseen

    def bit(self, study: Study, number: int, name: str) -> bool:
        if number not in self._strings:
            self._catch_up(study)
            self._strings[number] = self._next_string()
        string, position = self._strings[number], self._positions.get(name, math.inf)
        return string[int(position)] if position < len(string) else self._random.random() < 0.5

    def _next_string(self) -> list[bool]:
        if self._spare:
            return self._spare.popleft()
        strings = [] if self._optimizer is None else self._optimizer.ask(1, wait=False).tolist()
        return [bool(bit) for bit in strings[0]] if strings else []

    def _catch_up(self, study: Study) -> None:
        # A pruner may hand over a view of the study that hides some trials.
        trials = study._storage.get_all_trials(study._study_id, deepcopy=False)
        self._open |= dict.fromkeys(range(self._n_seen, len(trials)), self._n_ended)
        self._n_seen = len(trials)
        ended = [trials[number] for number in self._open if trials[number].state.is_finished()]
        self._n_ended += len(ended)
        for trial in ended:
            del self._open[trial.number]
        if self._grow(ended) and self._positions:
            directions = [direction.name.lower() for direction in study.directions]
            direction = directions if len(directions) > 1 else directions[0]
            self._optimizer = self._method(
                len(self._positions), direction=direction, **self._settings
            )
            self._spare.clear()
            ended = [each for each in trials if each.number not in self._open]
        for trial in ended:
            self._tell(trial, self._strings.pop(trial.number, []))
        for number, since in self._open.items():
            if self._n_ended - since > ABANDONED_AFTER and self._asked(self._strings.get(number)):
                self._optimizer.tell(self._strings[number], math.nan)
                self._open[number] = 2**62

    def _grow(self, ended: list[FrozenTrial]) -> bool:
        """Takes in parameters and constraints not seen before. Returns whether there were any."""
        before = len(self._positions), len(self._constraints)
        for trial in ended:
            for name, distribution in trial.distributions.items():
                if name not in self._positions and _two_values(distribution) is not None:
                    self._positions[name] = len(self._positions)
            self._constraints |= dict.fromkeys(trial.constraints)
        return before != (len(self._positions), len(self._constraints))

    def _asked(self, string: list[bool] | None) -> bool:
        return bool(string) and len(string or ()) == len(self._positions)

    def _tell(self, trial: FrozenTrial, given: list[bool]) -> None:
        """A parameter that the trial never suggested keeps the bit that it was given, or 0."""
        if self._optimizer is None:
            return
        used = given + [False] * (len(self._positions) - len(given))
        for name, distribution in trial.distributions.items():
            if name in self._positions and (pair := _two_values(distribution)) is not None:
                value = trial.params[name]
                used[self._positions[name]] = value is pair[1] or value == pair[1]
        if self._asked(given) and used != given:
            self._spare.append(given)
        if trial.state == TrialState.COMPLETE:
            values: Any = trial.values
            if self._constraints:
                violations = trial.constraints
                values = Constrained(values, [-violations.get(key, 0) for key in self._constraints])
            self._optimizer.tell(used, values)
        elif used == given:
            self._optimizer.tell(used, math.nan)


def _two_values(distribution: BaseDistribution) -> Sequence[Any] | None:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices if len(distribution.choices) == 2 else None
    if isinstance(distribution, IntDistribution | FloatDistribution) and distribution.step:
        steps = round((distribution.high - distribution.low) / distribution.step)
        return (distribution.low, distribution.high) if steps == 1 else None
    return None
