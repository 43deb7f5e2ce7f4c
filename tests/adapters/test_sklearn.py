import numpy as np
import pytest

pytest.importorskip("sklearn")

from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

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
    assert (serial.support_.sum(), serial.result_.evaluations) == (1, 6)
    assert np.array_equal(serial.support_, parallel.support_)
    scores = cross_val_score(TREE, serial.transform(FEATURES), LABELS, groups=groups, cv=serial.cv)
    assert serial.best_score_ == scores.mean()
