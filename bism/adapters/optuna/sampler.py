"""The side that Optuna calls."""

import os
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any, ClassVar

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, PartialFixedSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from bism.adapters import RUN_KEYWORDS, refuse_keywords
from bism.adapters.optuna.history import History, Params
from bism.adapters.optuna.scales import Scale
from bism.adapters.optuna.search import Search, Settled
from bism.api import METHODS, method_class
from bism.checks import check_choice
from bism.seeds import Seed, resolve_seed

KEPT_SEARCHES = 16  # one for each recent set of fixed values


class Sampler(BaseSampler):
    """Searches all of a study's parameters together, for one objective.

    A parameter that the search has not taken in yet is drawn at random, or by
    `independent_sampler`. `settings` are the method's keywords.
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
        in_points = {"initial", "known", "dtype"}
        refuse_keywords(settings, RUN_KEYWORDS | in_points | {"target", "patience"}, "Optuna")
        self._method = check_choice("method", method, {**METHODS, **(self._several_methods or {})})
        self._settings = {"costly": method == "hybrid", "patience": sys.maxsize} | settings
        self._seed = resolve_seed(seed)
        self._independent = independent_sampler
        self._lock = threading.Lock()
        self._study_name: str | None = None
        self._history = History([])
        self._searches: dict[frozenset[tuple[str, float | None]], Search] = {}
        self._proposals: dict[int, Params] = {}  # by trial number, until the trial ends
        self._process: int | None = os.getpid()  # None in a copy that has not sampled yet
        self._reseeded = False

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        """Empty, because only `sample_independent` learns the range that a trial asks for."""
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {
            name: self.sample_independent(study, trial, name, distribution)
            for name, distribution in search_space.items()
        }

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """A trial's first call chooses all its values, and the later ones read from those."""
        with self._lock:
            if study.study_name != self._study_name or trial.number not in self._proposals:
                proposal = self._propose(study, trial)
                self._proposals[trial.number] = proposal
            value = self._proposals[trial.number].get(param_name)
        scale = Scale.of(param_distribution)
        if value is None:
            if self._independent is not None:
                return self._independent.sample_independent(
                    study, trial, param_name, param_distribution
                )
            value = scale.draw(self._random(trial, param_name))
        value = scale.nearest(value)
        return param_distribution.to_external_repr(value if scale.whole else float(value))

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self._class_for(study)
        with self._lock:
            self._proposals.pop(trial.number, None)  # left by an earlier study of the same name
        if self._independent is not None:
            self._independent.before_trial(study, trial)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if self._independent is not None:
            self._independent.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        """With `n_jobs`, Optuna calls this for every trial, so only the first call rebuilds."""
        with self._lock:
            self._seed = resolve_seed(None)
            if not self._reseeded:
                self._searches.clear()
            self._reseeded = True
        if self._independent is not None:
            self._independent.reseed_rng()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_lock": None, "_process": None, "_reseeded": False}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_lock": threading.Lock()}

    def _propose(self, study: Study, trial: FrozenTrial) -> Params:
        self._follow(study, trial)
        fixed, random = self._fixed(study, trial), self._random(trial)
        free = {name: scale for name, scale in self._history.scales.items() if name not in fixed}
        repeats = bool(self._settings.get("noisy"))
        for name, value in self._history.switches.due(free, random)[: KEPT_SEARCHES // 2]:
            search = self._search(study, fixed | {name: value}, random)
            if proposal := search.propose(trial.number, random, repeats):
                return proposal
        return self._search(study, fixed, random).propose(trial.number, random, repeats)

    def _search(self, study: Study, fixed: Settled, random: Random) -> Search:
        search = self._searches.pop(key := frozenset(fixed.items()), None)
        if search is None or search.is_outdated():
            seed = random.getrandbits(48)
            build = partial(self._class_for(study), direction="minimize", seed=seed)
            search = Search(self._history, fixed, partial(build, **self._settings))
        self._searches[key] = search
        if len(self._searches) > KEPT_SEARCHES:
            del self._searches[next(iter(self._searches))]
        return search

    def _follow(self, study: Study, trial: FrozenTrial) -> None:
        # A pruner may hand over a view of the study that hides some trials.
        trials = study._storage.get_all_trials(study._study_id, deepcopy=False)
        if study.study_name != self._study_name or not self._history.leads_to(trials):
            signs = [1 if each == StudyDirection.MINIMIZE else -1 for each in study.directions]
            self._study_name, self._history = study.study_name, History(signs)
            self._searches, self._proposals = {}, {}
        if self._process != os.getpid() and trial.number != self._history.n_seen:
            self._searches.clear()  # another copy took the next trial, and goes on with these
        self._process = os.getpid()
        self._history.catch_up(trials, self._proposals)
        for number in self._proposals.keys() - self._history.open.keys():
            del self._proposals[number]

    def _fixed(self, study: Study, trial: FrozenTrial) -> Settled:
        """The values that an enqueued trial or a `PartialFixedSampler` has settled."""
        given, sampler = trial.system_attrs.get("fixed_params", {}), study.sampler
        while isinstance(sampler, PartialFixedSampler):
            given, sampler = sampler._fixed_params | given, sampler._base_sampler
        fixed: Settled = {}
        for name in given.keys() & self._history.distributions.keys():
            with suppress(ValueError):  # Optuna names the bad value, if the trial uses it
                value = self._history.distributions[name].to_internal_repr(given[name])
                earlier = (each.params.get(name) for each in reversed(self._history.outcomes))
                fixed[name] = value if value in earlier else None
        return fixed

    def _random(self, trial: FrozenTrial, name: str = "") -> Random:
        """It depends on the trial's number, so that copies on one storage draw differently."""
        return Random(repr((self._seed, trial.number, name)))

    def _class_for(self, study: Study) -> Any:
        if len(study.directions) == 1:
            return method_class(METHODS, self._method)
        if self._several_methods is None:
            raise ValueError("for several objectives, use mohboa.adapters.optuna.Sampler")
        return method_class(self._several_methods, self._method)
