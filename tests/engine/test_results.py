"""A result as data: its evaluations, its laziness, and its files."""

import json
import pickle
from pathlib import Path

import moocore
import numpy as np
import pandas as pd
import pytest

import bism
import mohboa
from bism._ext.engine import log
from mohboa.volume import Estimate, volume

STORED = Path(__file__).parent.parent / "embedding" / "stored"
SPACE = {
    "value": ["NaN", None, "=1"],
    "n": range(10**9),
    "sites": bism.Subset(["a", "b", "c"], 2),
    "pair": bism.Array(bool, 2),
}
QUICK = {"seed": 1, "noisy": False, "costly": False}


def patchy(p):
    if p["value"] is None:
        raise OSError("no licence")
    return bism.Constrained(p["n"] / 1e9 + ("a" in p["sites"]), 0.5 - p["pair"][0])


def test_the_frame_holds_each_evaluation_in_order_as_the_checkpoint_does():
    seen = []
    options = {"max_evaluations": 200, "on_error": "skip", "checkpoint": "run.db"}
    result = bism.maximize(lambda p: seen.append(p) or patchy(p), SPACE, **options, **QUICK)
    frame = result.to_frame()
    assert list(frame)[-3:] == ["value_", "feasible", "failed"]
    assert frame["value"].tolist() == [p["value"] for p in seen]
    assert frame["n"].tolist() == [p["n"] for p in seen]
    assert frame.failed.tolist() == [p["value"] is None for p in seen]
    assert frame.feasible.equals(~frame.failed & ~frame["pair[0]"])
    assert frame.value_[frame.feasible].max() == result.fitness
    assert f"{frame.failed.sum()} evaluations failed" in repr(result)
    assert "no licence" in repr(result)
    pd.testing.assert_frame_equal(bism.read_checkpoint("run.db"), frame)
    best = frame.value_[frame.feasible].nlargest(5).tolist()
    assert [(patchy(x).values, value) for x, value in result.top(5)] == [(v, v) for v in best]
    assert len(result.top(1000)) == frame.feasible.sum()


def test_a_healed_evaluation_takes_the_row_of_its_failure():
    options = {"max_evaluations": 60, "checkpoint": "run.db", **QUICK}
    first = bism.maximize(
        lambda x: x.sum() // int(x[0]) if x[0] else {}[0], 30, on_error="skip", **options
    )
    healed = bism.maximize(lambda x: x.sum(), 30, **options).to_frame()
    assert first.to_frame().failed.any()
    assert healed["value"].tolist() == first.to_frame()[list(range(30))].sum(axis=1).tolist()


@pytest.mark.parametrize("package", [bism, mohboa])
def test_a_full_log_keeps_the_best_and_the_latest(package, monkeypatch):
    monkeypatch.setattr(log, "LOG_BYTES", 400 * 24)
    values = np.random.default_rng(0).normal(size=(3000, 1 + (package is mohboa)))
    optimizer = package.Hybrid(12, direction="minimize")
    optimizer.tell(np.arange(3000)[:, None] >> np.arange(12) & 1, values.squeeze())
    with pytest.warns(UserWarning, match="of its 3,000 evaluations"):
        frame = optimizer.result.to_frame()
    assert len(frame) == 3000 - frame.attrs["omitted"] <= 400
    assert np.array_equal(frame.iloc[:, 12:-2], values[frame.index])
    best = [*values[:, 0].argsort()[:30], *np.flatnonzero(moocore.pareto_rank(values) == 0)]
    assert {*best, *range(2930, 3000)} <= set(frame.index)


def test_the_bound_holds_100_000_rows_of_1000_bits():
    assert log.LOG_BYTES >= 100_000 * (128 + 8 + 8 * 20)


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("package", [bism, mohboa])
def test_a_kept_result_stays_as_it_was(package, noisy):
    weights = np.random.default_rng(0).normal(size=(1 + (package is mohboa), 16)).squeeze()

    def run(keep):
        kept, options = [], {**QUICK, "noisy": noisy, "max_evaluations": 300}
        package.maximize(weights.dot, 16, callback=lambda it: kept.append(keep(it)), **options)
        return kept[::20]

    def state(result):
        fields = result.to_dict() | {"seconds": 0, "model_builds": len(result.model_builds)}
        return repr(fields), result.to_frame().to_csv()

    assert [state(pickle.loads(pickle.dumps(kept))) for kept in run(lambda it: it)] == run(state)


def test_a_callback_makes_nothing_that_it_does_not_read():
    class Counting(bism.Hybrid):
        calls = 0

        def _blocks(self):
            self.calls += 1

    optimizer = Counting(20, direction="maximize", **QUICK)
    optimizer.run(np.sum, max_evaluations=200, callback=lambda result: result.fitness > 20)
    assert optimizer.calls == 1  # for the last result


@pytest.mark.parametrize("package", [bism, mohboa])
def test_a_saved_result_keeps_its_space_and_evaluations(package):
    def function(p):
        return p["n"] if package is bism else (p["n"], -p["n"] + p["pair"].sum())

    result = package.minimize(function, SPACE, max_evaluations=40, **QUICK)
    result.save("result.json")
    loaded = package.Result.load("result.json")
    assert (repr(loaded), repr(loaded.top(9))) == (repr(result), repr(result.top(9)))
    assert loaded.to_dict() == result.to_dict()
    pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())


def test_the_stored_result_of_format_2_loads():
    result = bism.Result.load(STORED / "bism-result-2.json")
    assert (result.x, result.fitness, result.direction) == ({"n": 1, "word": "NaN"}, 4, "minimize")
    assert sorted(result.to_frame()["value"].fillna(0)) == [0, 0, 4, 5, 6, 7]
    assert [value for _, value in result.top(2)] == [4, 5]


@pytest.mark.parametrize(
    "damage", [{"data": "AAAA"}, {"shape": [5, 1]}, {"shape": [2**40, 1]}, {"shape": [3, 2]}]
)
def test_damaged_evaluations_are_refused(damage):
    saved = json.loads((STORED / "bism-result-2.json").read_text())
    saved["log"]["strings"] |= damage
    Path("result.json").write_text(json.dumps(saved))
    with pytest.raises(ValueError, match="damaged"):
        bism.Result.load("result.json")


@pytest.mark.parametrize("n_objectives", [2, 4])
def test_no_point_dominates_a_thinned_front(n_objectives):
    random = np.random.default_rng(0)
    points = random.dirichlet(np.ones(n_objectives), 15_000)
    shadows = points[random.integers(15_000, size=15_000)] - 1e-6
    points = np.concatenate([points, shadows, points[:3000] + 1e-4])
    optimizer = mohboa.Hybrid(20, direction="maximize")
    optimizer.tell(np.arange(len(points))[:, None] >> np.arange(20) & 1, points)
    front = optimizer.result.front
    true = points[moocore.is_nondominated(points, maximise=True)]
    assert optimizer.result.thinned
    assert set(map(tuple, front)) <= set(map(tuple, true))
    assert np.array_equal(front.max(axis=0), points.max(axis=0))


def test_a_front_that_never_fills_stalls():
    weights = 2.0 ** np.arange(40)
    result = mohboa.maximize(
        lambda x: np.outer(x @ weights, [1, -1]),
        40,
        vectorized=True,
        max_evaluations=200_000,
        patience=3000,
        **QUICK,
    )
    assert (result.thinned, result.stop_reason) == (True, "stalled")


@pytest.mark.parametrize(("n_points", "n_objectives"), [(120, 8), (13, 17)])
def test_an_estimated_volume_is_near_the_exact_one(n_points, n_objectives):
    corners = np.random.default_rng(0).uniform(1, 3, (n_points, n_objectives))
    exact = moocore.hypervolume(corners, ref=np.zeros(n_objectives), maximise=True)
    estimate = volume(corners)
    assert abs(estimate - exact) < 4 * estimate.stderr < 0.03 * exact


def test_a_long_hypervolume_says_that_it_is_estimated():
    weights = np.random.default_rng(0).normal(size=(40, 20))
    result = mohboa.maximize(weights.dot, 20, max_evaluations=30, **QUICK)
    with pytest.warns(UserWarning, match="estimated"):
        found = result.hypervolume(result.front.min(axis=0) - 1)
    assert isinstance(pickle.loads(pickle.dumps(found)), Estimate)
    assert "estimated" in str(found)
