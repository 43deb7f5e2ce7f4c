"""A scikit-learn feature selector."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bism.api import maximize
from bism.checks import check_int, check_real
from bism.extras import needs_extra

with needs_extra("sklearn"):
    from joblib import effective_n_jobs
    from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
    from sklearn.feature_selection import SelectorMixin
    from sklearn.metrics import check_scoring
    from sklearn.model_selection import check_cv, cross_val_score
    from sklearn.utils import check_random_state, get_tags
    from sklearn.utils.validation import check_is_fitted, validate_data

TIE_BREAK = 1e-12  # each feature costs this share of the score, so that fewer win among equals


class FeatureSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Selects the features with which `estimator` has the best cross-validated score.

    - `scoring`, `cv`: as in `cross_val_score`. Every subset is scored on the same folds.
    - `max_features`: the most that may be selected. At least one always is.
    - `feature_cost`: taken off the score for each selected feature.
    - `max_evaluations`: how many subsets to score. `method`, `max_seconds` and `checkpoint` are
      as in `bism.maximize`.
    - `n_jobs`: worker processes, each scoring its own subset; -1 for one per CPU.

    After `fit`, `support_` is the mask, `best_score_` its score and `result_` the run's result.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        scoring: Any = None,
        cv: Any = 5,
        max_features: int | None = None,
        feature_cost: float = 0.0,
        method: str = "hybrid",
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
        self.max_evaluations = max_evaluations
        self.max_seconds = max_seconds
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Runs the search. `groups` goes to the splitter."""
        finite = not get_tags(self).input_tags.allow_nan
        X = validate_data(self, X, accept_sparse="csc", ensure_all_finite=finite)
        n_features = most = X.shape[1]
        if self.max_features is not None:
            most = min(most, check_int("max_features", self.max_features, 1))
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        score = _Score(
            self.estimator,
            X,
            y,
            list(splitter.split(X, y, groups)),
            check_scoring(self.estimator, self.scoring),
            check_real("feature_cost", self.feature_cost, 0),
        )
        seed = None
        if self.random_state is not None:
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        workers = effective_n_jobs(self.n_jobs)
        self.result_ = maximize(
            score,
            n_features,
            method=self.method,
            seed=seed,
            constraints=lambda mask: ((count := np.count_nonzero(mask)) - 1, most - count),
            initial=np.arange(n_features) < most,
            max_evaluations=self.max_evaluations,
            max_seconds=self.max_seconds,
            checkpoint=self.checkpoint,
            workers=workers if workers > 1 else None,
        )
        self.support_: NDArray[np.bool_] = self.result_.x
        self.best_score_ = score.mean(self.support_)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.sparse = inner.input_tags.sparse
        return tags


@dataclass
class _Score:
    estimator: Any
    features: Any
    targets: Any
    folds: list[Any]
    scorer: Any
    feature_cost: float

    def __call__(self, mask: NDArray[np.bool_]) -> float:
        score, count = self.mean(mask), int(mask.sum())
        return score * (1 - float(np.sign(score)) * TIE_BREAK * count) - self.feature_cost * count

    def mean(self, mask: NDArray[np.bool_]) -> float:
        scores = cross_val_score(
            self.estimator,
            self.features[:, mask],
            self.targets,
            cv=self.folds,
            scoring=self.scorer,
            error_score="raise",
        )
        return float(scores.mean())
