"""A scikit-learn feature selector."""

import math
import os
from dataclasses import dataclass
from itertools import compress
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import cloudpickle
import numpy as np
from numpy.typing import NDArray

import bism
from bism.checks import check_int, check_path, check_real
from bism.engine.rows import Rows, read_rows
from bism.extras import needs_extra
from bism.spaces import Space, as_space

with needs_extra("sklearn"):
    import joblib
    from sklearn import config_context, get_config
    from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
    from sklearn.feature_selection import SelectorMixin
    from sklearn.metrics import check_scoring
    from sklearn.model_selection import check_cv, cross_val_score
    from sklearn.pipeline import Pipeline
    from sklearn.utils import _safe_indexing, assert_all_finite, check_random_state, get_tags
    from sklearn.utils.metadata_routing import (
        UNUSED,
        MetadataRouter,
        MethodMapping,
        process_routing,
    )
    from sklearn.utils.validation import check_is_fitted, validate_data

# Each feature costs this share of the score, so that fewer win among equals...
TIE_BREAK = 1e-12
# ...and of at least this, so that they do at a score of 0 too.
LEAST_SCORE = 1e-100


class FeatureSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Selects the features with which `estimator` has the best cross-validated score.

    - `scoring`, `cv`: as in `cross_val_score`. Every subset is scored on the same folds.
    - `max_features`: the most that may be selected. At least one always is.
    - `feature_cost`: taken off the score for each selected feature.
    - `max_evaluations`: how many subsets to score. `method`, `costly`, `max_seconds` and
      `checkpoint` are as in `bism.maximize`.
    - `n_jobs`: worker processes, each scoring its own subset; -1 for one per CPU.

    After `fit`, `support_` is the mask, `best_score_` its score and `result_` the run's result.
    """

    __metadata_request__fit: ClassVar[dict[str, Any]] = {"groups": UNUSED}  # only passed on
    _is_clone = _has_seen_gaps = False

    def __init__(
        self,
        estimator: Any,
        *,
        scoring: Any = None,
        cv: Any = 5,
        max_features: int | None = None,
        feature_cost: float = 0.0,
        method: str = "hybrid",
        costly: bool = True,
        max_evaluations: int | None = 1000,
        max_seconds: float | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.scoring = scoring
        self.cv = cv
        self.max_features = max_features
        self.feature_cost = feature_cost
        self.method = method
        self.costly = costly
        self.max_evaluations = max_evaluations
        self.max_seconds = max_seconds
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None, **params: Any) -> Self:
        """Runs the search. `groups` goes to the splitter, and `params` to the estimator's `fit`.

        With metadata routing enabled, each goes to whatever has requested it.
        """
        X = self._validated(X, reset=True)
        most = self.n_features_in_
        if self.max_features is not None:
            most = min(most, check_int("max_features", self.max_features, 1))
        score = self._score(X, y, groups, params)
        if _has_gaps(X):  # whether it takes them is the estimator's to say, and at once
            score.mean(np.ones(self.n_features_in_, np.bool_))
            self._has_seen_gaps = True
        space = as_space(bism.Subset(list(score.positions), range(1, most + 1)))
        checkpoint, known = self._checkpoint(score, space)
        seed: Any = int(check_random_state(self.random_state).randint(2**31 - 1))
        if not isinstance(self.random_state, Integral):
            seed = np.random.default_rng(seed)  # which yields to a checkpoint's own seed
        workers = joblib.effective_n_jobs(self.n_jobs)
        self.result_ = bism.maximize(
            score,
            space,
            method=self.method,
            seed=seed,
            max_evaluations=self.max_evaluations,
            max_seconds=self.max_seconds,
            checkpoint=checkpoint,
            known=known,
            workers=workers if workers > 1 else None,
            costly=self.costly if self.method == "hybrid" else None,
        )
        self.support_ = score.mask(self.result_.x)
        self.best_score_ = score.mean(self.support_)
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns. A DataFrame that an array of numbers cannot hold stays one."""
        if _is_frame(X) and not _is_numeric(X):
            mask = self.get_support()
            return _safe_indexing(self._validated(X, reset=False), mask, axis=1)
        return super().transform(_as_table(X))

    def get_metadata_routing(self) -> Any:
        splitter = check_cv(self.cv, classifier=is_classifier(self.estimator))
        mapping = MethodMapping().add(caller="fit", callee="split")
        return self._scoring_router().add(splitter=splitter, method_mapping=mapping)

    def _scoring_router(self) -> Any:
        router = MetadataRouter(owner=type(self).__name__)
        scorer = check_scoring(self.estimator, self.scoring)
        for name, child, callee in (
            ("estimator", self.estimator, "fit"),
            ("scorer", scorer, "score"),
        ):
            mapping = MethodMapping().add(caller="fit", callee=callee)
            router.add(**{name: child}, method_mapping=mapping)
        return router

    def _validated(self, X: Any, reset: bool) -> Any:
        """Only the shape is checked, since the estimator knows what values it can take."""
        if _is_frame(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self,
            _as_table(X),
            reset=reset,
            dtype=None,
            accept_sparse=["csr", "csc"],
            ensure_all_finite=False,
        )

    def _score(self, X: Any, y: Any, groups: Any, params: dict[str, Any]) -> "_Score":
        for_split = {} if groups is None else {"groups": groups}
        if get_config()["enable_metadata_routing"]:
            given = params | for_split
            for_split = process_routing(self, "fit", **given).splitter.split
            wanted = self._scoring_router().consumes("fit", given)
            params = {name: value for name, value in given.items() if name in wanted}
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        names = list(getattr(self, "feature_names_in_", ()))
        if len(set(names)) < self.n_features_in_:
            names = list(range(self.n_features_in_))
        return _Score(
            self.estimator,
            X,
            y,
            list(splitter.split(X, y, **for_split)),
            check_scoring(self.estimator, self.scoring),
            params,
            check_real("feature_cost", self.feature_cost, 0),
            {name: position for position, name in enumerate(names)},
            get_config(),
        )

    def _checkpoint(self, score: "_Score", space: Space) -> tuple[Path | None, Any]:
        """The file to keep, and the evaluations to carry over into it.

        A clone's file is named after its data and settings, so that each resumes its own run. So
        is that of a run which takes over from one with other sizes.
        """
        if self.checkpoint is None:
            return None, None
        path, known = Path(check_path("checkpoint", self.checkpoint)), None
        if not self._is_clone:
            rows = read_rows(path) if path.exists() and path.stat().st_size else None
            if rows is None or rows.settings["space"] == space.to_json():
                return path, None
            known = _carried_over(rows, score, space, path)
        seed = self.random_state if isinstance(self.random_state, Integral) else None
        data = score.features, score.targets, score.folds, score.params, space.to_json()
        settings = self.estimator, self.scoring, self.feature_cost, self.method, self.costly, seed
        digest = joblib.hash((data, cloudpickle.dumps(settings)))[:12]
        return path.with_stem(f"{path.stem}-{digest}"), known

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_clone__(self) -> Any:
        clone = super().__sklearn_clone__()
        if self.checkpoint is not None:
            clone._is_clone = True
        return clone

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        first = self.estimator  # a pipeline that begins by imputing does not say so in its tags
        while isinstance(first, Pipeline):
            first = first.steps[0][1]
        allows_nan = hasattr(first, "__sklearn_tags__") and get_tags(first).input_tags.allow_nan
        imputes = allows_nan and (first is self.estimator or hasattr(first, "missing_values"))
        tags.input_tags.allow_nan = imputes or self._has_seen_gaps
        tags.input_tags.sparse = inner.input_tags.sparse
        return tags


@dataclass
class _Score:
    estimator: Any
    features: Any
    targets: Any
    folds: list[Any]
    scorer: Any
    params: dict[str, Any]
    feature_cost: float
    positions: dict[Any, int]  # of the columns, by name
    config: dict[str, Any]  # scikit-learn's own, which a worker would not have

    def __call__(self, names: list[Any]) -> float:
        score = self.mean(self.mask(names))
        tie_break = TIE_BREAK * max(abs(score), LEAST_SCORE) if math.isfinite(score) else 0
        return score - (self.feature_cost + tie_break) * len(names)

    def mask(self, names: list[Any]) -> NDArray[np.bool_]:
        mask = np.zeros(len(self.positions), np.bool_)
        mask[[self.positions[name] for name in names]] = True
        return mask

    def mean(self, mask: NDArray[np.bool_]) -> float:
        with config_context(**self.config):
            scores = cross_val_score(
                self.estimator,
                _safe_indexing(self.features, np.flatnonzero(mask), axis=1),
                self.targets,
                cv=self.folds,
                scoring=self.scorer,
                params=self.params,
                error_score="raise",
            )
        return float(scores.mean())


def _carried_over(rows: Rows, score: _Score, space: Space, path: Path) -> Any:
    """The stored subsets that are of an allowed size, with their values, if those still hold."""
    names, values = list(score.positions), rows.values[:, 0]
    problem = f"checkpoint {str(path)!r} is from another problem"
    if rows.settings["n_bits"] != len(names):
        raise ValueError(f"{problem}: it has {rows.settings['n_bits']} features, not {len(names)}")
    masks = as_space(len(names)).points(rows.packed, bool)
    usable = np.flatnonzero(
        (masks.sum(axis=1) <= space.to_json()[0]["size"][1]) & ~np.isnan(values)
    )
    subsets = [list(compress(names, masks[row])) for row in usable]
    if not subsets:
        return None
    best = int(values[usable].argmax())
    if not math.isclose(stored := values[usable[best]], now := score(subsets[best]), abs_tol=1e-12):
        raise ValueError(f"{problem}: {subsets[best]} scored {stored}, and now scores {now}")
    return subsets, values[usable]


def _has_gaps(X: Any) -> bool:
    try:
        assert_all_finite(X)
    except (TypeError, ValueError):  # pandas' NA gives the first
        return True
    return False


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _is_numeric(frame: Any) -> bool:
    categories = any(str(dtype) == "category" for dtype in getattr(frame, "dtypes", ()))
    return not categories and np.asarray(frame[:1]).dtype.kind in "biuf"


def _as_table(X: Any) -> Any:
    """Beside text in a list of rows, numpy would turn the numbers into text too."""
    mixed = isinstance(X, list) and np.asarray(X).dtype.kind == "U"
    return np.array(X, object) if mixed else X
