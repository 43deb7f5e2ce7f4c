"""Every way to run takes a space, and speaks in its points."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bism
import mohboa
from bism import Array, Choice, Subset

SPACE = {
    "on": bool,
    "shape": [abs, lambda v: v * v, None],
    "n": range(2, 5),
    "fixed": ["only"],
    "slots": Array(Choice([5, 6, 7]), 2),
    "sites": Subset(["a", "b", "c"], 2),
}
N_POINTS = 2 * 3 * 3 * 9 * 3
BEST = 1 + 16 + 14 + 1


def score(p):
    assert (p["fixed"], len(p["sites"])) == ("only", 2)
    return (
        p["on"] + (p["shape"](p["n"]) if p["shape"] else 0) + p["slots"].sum() + ("c" in p["sites"])
    )


def both(p):
    return score(p), -p["n"]


def identity(point):
    return repr({name: np.asarray(value).tolist() for name, value in point.items()})


@pytest.mark.parametrize(
    ("package", "method"),
    [(bism, "hybrid"), (bism, "bism"), (bism, "hboa"), (mohboa, "hybrid"), (mohboa, "mohboa")],
)
def test_no_point_is_evaluated_twice(package, method):
    seen = []
    function = score if package is bism else both
    result = package.maximize(
        lambda p: seen.append(identity(p)) or function(p), SPACE, method=method, seed=1, noisy=False
    )
    assert len(seen) == len(set(seen)) == result.evaluations == N_POINTS
    assert result.stop_reason == "exhausted"
    assert score(result.x if package is bism else result.x[0]) == BEST


def test_vectorized_functions_and_constraints():
    result = bism.maximize(
        lambda P: P["on"] + P["on"] + P["slots"].sum(1) + P["sites"] @ [0, 1, 2],
        SPACE,
        constraints=[lambda P: 6 - P["slots"], lambda P: 1 - (P["sites"][:, 1] + P["sites"][:, 2])],
        vectorized=True,
        seed=1,
    )
    assert (result.fitness, result.x["sites"]) == (16, ["a", "c"])


@pytest.mark.parametrize("where", ["workers", "executor"])
def test_workers_get_points_and_counting_bits(where, monkeypatch):
    monkeypatch.setattr(score, "__module__", "__main__")  # workers cannot import this file
    with ThreadPoolExecutor(2) as pool:
        options = {"workers": 1} if where == "workers" else {"executor": pool}
        result = bism.maximize(score, SPACE, target=BEST, seed=1, **options)
        assert result.x["shape"] is SPACE["shape"][1]
        assert bism.maximize(lambda x: x[0] + x @ x, 3, **options).fitness == 4


def test_ask_and_tell():
    start = {"on": 0, "shape": None, "n": 2, "fixed": "only", "slots": [5, 5], "sites": {"b", "a"}}
    optimizer = bism.Hybrid(SPACE, direction="maximize", seed=1, initial=start, target=BEST)
    (first,) = optimizer.ask(1)
    assert (first["on"], first["sites"]) == (False, ["a", "b"])
    with pytest.raises(ValueError, match="'n' cannot be 9"):
        optimizer.tell(first | {"n": 9}, 1.0)
    optimizer.tell(first, score(first))
    while not optimizer.finished:
        points = optimizer.ask()
        optimizer.tell(points, list(map(score, points)))
    assert (optimizer.result.fitness, optimizer.result.migrants) == (BEST, 0)
    strings = bism.Hybrid(5, direction="maximize").ask()
    assert type(strings) is type(bism.maximize(sum, 5).x) is bism.Bits


def test_checkpoints_and_saved_results():
    options = {"checkpoint": "run.db", "seed": 1, "costly": False}
    bism.maximize(score, SPACE, max_evaluations=20, **options)
    with pytest.raises(ValueError, match="'n'"):
        bism.maximize(score, SPACE | {"n": range(3, 6)}, **options)
    result = bism.maximize(score, SPACE, target=BEST, **options)
    result.save("best.json")
    loaded = bism.Result.load("best.json")
    assert loaded.x["slots"].tolist() == [7, 7]
    assert loaded.x["shape"].startswith("<lambda")
    for frame in (result.to_frame(), loaded.to_frame(), bism.read_checkpoint("run.db")):
        again = bism.maximize(score, SPACE, known=frame, max_evaluations=1)
        assert again.x["shape"] is SPACE["shape"][1]


def test_an_errors_note_shows_the_point():
    with pytest.raises(ZeroDivisionError) as caught:
        bism.minimize(lambda p: 1 / p["n"], {"n": range(3)})
    assert "{'n': 0}" in " ".join(caught.value.__notes__)


@pytest.mark.parametrize(
    ("space", "function", "best"),
    [
        (Subset(range(30), 3), sum, [27, 28, 29]),
        (Subset(range(3), 3), sum, [0, 1, 2]),
        (Subset(range(3), range(2)), lambda items: -len(items), []),
        (Array(range(3), (2, 2)), np.sum, [[2, 2], [2, 2]]),
        (Array(bool, (1, 2)), lambda x: x[0, 0] + x[0, 1], [[True, True]]),
        ({"a": ["x"]}, lambda p: 1, {"a": "x"}),
        ({"a": range(10**12)}, lambda p: -abs(p["a"] - 123_456_789_012), {"a": 123_456_789_012}),
    ],
)
def test_lone_and_extreme_spaces(space, function, best):
    x = bism.maximize(function, space, max_evaluations=1500, costly=False, seed=1).x
    assert (x.tolist() if isinstance(x, np.ndarray) else x) == best


def test_the_empty_subset_can_be_told():
    optimizer = bism.Hybrid(Subset(["a", "b"]), direction="minimize", initial=[[]])
    (point,) = optimizer.ask(1)
    optimizer.tell(point, 0.0)
    assert optimizer.result.x == []
