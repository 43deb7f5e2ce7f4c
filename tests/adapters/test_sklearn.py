from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("sklearn")

from sklearn import clone, config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import bism
from bism.adapters.sklearn import FeatureSelector

FEATURES = np.random.default_rng(0).integers(2, size=(120, 6))
LABELS = FEATURES[:, 1] ^ FEATURES[:, 4]  # neither feature helps alone
TREE = DecisionTreeClassifier(random_state=0)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    check_estimator(FeatureSelector(LinearRegression(), cv=2, max_evaluations=3))


def test_it_finds_a_pair_in_a_pipeline_and_prefers_fewer_features():
    frame = pytest.importorskip("pandas").DataFrame(FEATURES, columns=list("abcdef"))
    pipeline = make_pipeline(FeatureSelector(TREE, cv=2, random_state=0), TREE).fit(frame, LABELS)
    assert list(pipeline[0].get_feature_names_out()) == ["b", "e"]
    assert pipeline[0].best_score_ == pipeline.score(frame, LABELS) == 1


def test_limits_groups_and_workers():
    groups = np.arange(len(LABELS)) % 2
    serial, parallel = (
        FeatureSelector(TREE, cv=GroupKFold(2), max_features=1, n_jobs=n_jobs, random_state=0).fit(
            FEATURES, LABELS, groups
        )
        for n_jobs in (None, 2)
    )
    assert (serial.support_.sum(), serial.result_.evaluations) == (1, 6 + 1)  # the check for noise
    assert np.array_equal(serial.support_, parallel.support_)
    scores = cross_val_score(TREE, serial.transform(FEATURES), LABELS, groups=groups, cv=serial.cv)
    assert serial.best_score_ == scores.mean()


def test_text_categories_and_gaps_reach_the_estimator_as_they_came():
    frame = pytest.importorskip("pandas").DataFrame(
        {
            "gaps": np.where(FEATURES[:, 0], np.nan, FEATURES[:, 2]),
            "text": np.array(["red", "blue"])[FEATURES[:, 1]],
            "code": FEATURES[:, 4],
        }
    )
    frame = frame.astype({"code": "category"})
    encode = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder=SimpleImputer()
    )
    model = make_pipeline(encode, TREE)
    pipeline = make_pipeline(FeatureSelector(model, cv=2, random_state=0), model).fit(frame, LABELS)
    assert pipeline[0].result_.x == ["text", "code"]
    assert pipeline[0].transform(frame).equals(frame[["text", "code"]])
    assert pipeline.score(frame, LABELS) == 1


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_routing_carries_weights_and_groups(n_jobs):
    """The labels follow feature 0 in the few rows with weight, and feature 1 in the rest."""
    weights = (np.arange(len(LABELS)) < 30) * 1.0
    labels = np.where(weights, FEATURES[:, 0], FEATURES[:, 1])
    with config_context(enable_metadata_routing=True):
        selector = FeatureSelector(
            clone(TREE).set_fit_request(sample_weight=True),
            scoring=make_scorer(accuracy_score).set_score_request(sample_weight=True),
            cv=GroupKFold(2),
            max_features=1,
            n_jobs=n_jobs,
        )
        groups = np.arange(len(LABELS)) % 2
        make_pipeline(selector).fit(FEATURES, labels, sample_weight=weights, groups=groups)
        with pytest.raises(TypeError, match="unwanted"):
            clone(selector).fit(FEATURES, labels, unwanted=weights)
    assert (selector.get_support(indices=True).tolist(), selector.best_score_) == ([0], 1)


@pytest.mark.parametrize("score", [0.0, -3e9, 1e-30])
def test_ties_go_to_fewer_features_at_any_score(score):
    selector = FeatureSelector(TREE, cv=2, scoring=lambda *_: score, max_evaluations=25)
    assert selector.set_params(random_state=0).fit(FEATURES, LABELS).support_.sum() == 1


def test_random_state_none_is_numpys_global_one():
    seeds = []
    for seed in (1, 1, 2):
        np.random.seed(seed)  # noqa: NPY002
        selector = FeatureSelector(TREE, cv=2, max_evaluations=1).fit(FEATURES, LABELS)
        seeds.append(selector.result_.seed)
    assert seeds[0] == seeds[1] != seeds[2]


def test_a_resume_goes_on_and_keeps_to_max_features():
    selector = FeatureSelector(TREE, cv=2, max_evaluations=10, checkpoint="run.db")
    seed = selector.fit(FEATURES, LABELS).result_.seed
    result = selector.set_params(max_evaluations=40).fit(FEATURES, LABELS).result_
    assert (result.seed, result.evaluations, result.x) == (seed, 40, [1, 4])
    assert selector.set_params(max_features=1).fit(FEATURES, LABELS).support_.sum() == 1


def test_clones_keep_checkpoints_of_their_own():
    selector = FeatureSelector(TREE, cv=2, max_evaluations=5, checkpoint="run.db")
    for _ in range(2):
        cross_val_score(make_pipeline(selector, TREE), FEATURES, LABELS, cv=3, error_score="raise")
        assert len(list(Path().glob("run-*.db"))) == 3
    assert not Path("run.db").exists()


def test_a_checkpoint_over_masks_is_carried_over_unless_the_data_differs():
    def score(mask):
        return cross_val_score(TREE, FEATURES[:, mask], LABELS, cv=2).mean()

    bism.maximize(score, 6, initial=[0, 1, 0, 0, 1, 0], max_evaluations=1, checkpoint="run.db")
    selector = FeatureSelector(TREE, cv=2, max_evaluations=1, checkpoint="run.db", random_state=0)
    assert selector.fit(FEATURES, LABELS).best_score_ == 1
    with pytest.raises(ValueError, match="another problem"):
        selector.fit(FEATURES, FEATURES[:, 0])
