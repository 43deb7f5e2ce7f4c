"""`costly`, `known`, and loops of ask and tell that lose points."""

import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import Recorder, every_default, traps

import bism
import mohboa
from bism._ext.engine import desk

NAMED = {f"v{i}": ["a", "b", "c"] for i in range(12)}


def count_b(point):
    return sum(value == "b" for value in point.values())


@pytest.mark.parametrize(
    ("space", "options", "costly"),
    [
        (9, {"max_evaluations": 2000}, True),
        (9, {"max_evaluations": 2001}, False),
        (9, {}, False),
        (bism.Array([1, 2, 3], 4), {}, False),
        (NAMED, {}, True),
        (NAMED, {"max_seconds": 99}, True),
        (NAMED, {"max_evaluations": 2001}, False),
        (NAMED, {"costly": False}, False),
        (9, {"costly": True}, True),
        (9, {"max_evaluations": 50, "method": "hboa"}, False),
    ],
)
def test_the_first_budget_and_the_space_choose_costly(space, options, costly):
    assert bism.maximize(lambda x: 1, space, target=1, **options).costly is costly


def test_a_raised_budget_keeps_the_choice():
    optimizer = bism.Hybrid(20, direction="maximize", seed=1)
    optimizer.run(traps, max_evaluations=10)
    assert optimizer.run(traps, max_evaluations=10**6, patience=5).costly
    with pytest.raises(ValueError, match="costly cannot change"):
        optimizer.run(traps, costly=False)


@pytest.mark.parametrize("workers", [1, 3])
def test_a_costly_run_has_a_point_out_for_each_worker(workers):
    together = threading.Barrier(workers, timeout=20)
    with ThreadPoolExecutor(workers) as executor:
        optimizer = bism.Hybrid(20, direction="maximize", executor=executor, noisy=False, seed=1)
        optimizer.run(lambda x: together.wait() + traps(x), max_evaluations=workers, costly=True)
        assert len(optimizer.ask()) == workers


def test_the_first_points_of_a_costly_run_differ():
    for seed in range(100):
        assert (
            len(bism.Hybrid(20, direction="maximize", seed=seed, costly=True, batch_size=6).ask())
            == 6
        )


def test_batch_size_makes_costly_runs_equal_on_any_workers():
    options = {"seed": 1, "max_evaluations": 40, "batch_size": 4}
    with ThreadPoolExecutor(3) as executor:
        parallel = bism.maximize(traps, 20, executor=executor, **options)
    assert parallel.to_frame().equals(bism.maximize(traps, 20, **options).to_frame())


@pytest.mark.parametrize("size", [1, 6])
def test_points_asked_for_together_are_guided_though_one_is_lost(size):
    optimizer = bism.Hybrid(NAMED, direction="maximize", seed=1, target=12)
    lost, seen = optimizer.ask(1), []
    assert optimizer.ask() == []
    while not optimizer.finished and len(seen) < 120:
        points = optimizer.ask(size)
        assert len(points) == size
        optimizer.tell(points, [count_b(point) for point in points])
        seen += points
    assert optimizer.result.fitness == 12  # of 531,441 points
    assert len({str(point) for point in seen + lost}) == len(seen) + 1
    optimizer.tell(lost[0], 13)
    assert (optimizer.result.x, optimizer.result.migrants) == (lost[0], 0)


def test_asking_for_more_than_is_left_gives_what_is_left():
    optimizer = bism.Hybrid({"a": [1, 2, 3], "b": bool}, direction="maximize")
    points = optimizer.ask(50)
    optimizer.tell(points, range(6))
    assert optimizer.finished
    assert len(bism.Hybrid(30, direction="maximize", max_evaluations=7).ask(50)) == 7


@every_default
@pytest.mark.parametrize("as_frame", [False, True])
def test_known_points_cost_nothing_and_are_not_evaluated_again(method, as_frame):
    first, second = Recorder(traps), Recorder(traps)
    earlier = method.run(first, 8, max_evaluations=100)
    strings = [np.frombuffer(string, bool) for string in first.strings]
    known = earlier.to_frame() if as_frame else (strings, method.values(np.array(first.values)))
    result = method.run(second, 8, known=known, initial=strings[0])
    assert (result.evaluations, result.stop_reason) == (156, "exhausted")
    assert len({*first.strings, *second.strings}) == 256


def test_the_search_learns_from_known_points():
    rows = np.random.default_rng(0).choice(["a", "c", "b"], (80, 12), p=[0.4, 0.4, 0.2]).tolist()
    points = [dict(zip(NAMED, row, strict=True)) for row in rows]
    known = (points, [count_b(point) for point in points])
    assert max(known[1]) < 8
    assert bism.maximize(count_b, NAMED, known=known, max_evaluations=12, seed=1).fitness == 12


def test_a_known_row_that_was_infeasible_stays_so():
    def limited(x):
        return bism.Constrained(x.sum(), 3 - x.sum())

    frame = bism.maximize(limited, 8, max_evaluations=60, seed=1).to_frame()
    assert frame.value.max() > 3
    assert bism.maximize(limited, 8, known=frame, max_evaluations=1).fitness == 3


def test_one_known_point_of_several_objectives():
    result = mohboa.maximize(lambda x: (0, 0), 4, known=([1, 0, 1, 0], (1, 2)), max_evaluations=3)
    assert result.front.tolist() == [[1, 2]]


def repair(strings):
    strings = np.array(strings)
    strings[:, 0] = True
    return strings


@pytest.mark.parametrize("alter", [repair, lambda strings: strings[strings[:, 0] == 1]])
@pytest.mark.parametrize("options", [{}, {"max_evaluations": 60}])
def test_a_loop_that_alters_or_drops_strings_is_told_so(alter, options, monkeypatch):
    monkeypatch.setattr(desk, "sleep", lambda seconds: None)
    optimizer = bism.Hybrid(30, direction="maximize", seed=1, **options)

    def loop():
        for _ in range(10_000):
            strings = alter(optimizer.ask())
            optimizer.tell(strings, strings.sum(axis=1))

    with pytest.raises(RuntimeError, match="never told, first that of the string 0"):
        loop()
    assert optimizer.run(np.sum, max_evaluations=200).evaluations == 200


def test_a_loop_that_waits_between_calls_may_ask_for_ever(monkeypatch):
    clock = iter(range(10**6))
    monkeypatch.setattr(desk, "perf_counter", lambda: time.thread_time() + next(clock))
    optimizer = bism.Hybrid(30, direction="maximize")
    optimizer.ask()
    assert not any(len(optimizer.ask()) for _ in range(5000))


def test_an_optimizer_with_points_out_pickles():
    optimizer = bism.Hybrid(NAMED, direction="maximize", seed=1)
    points = optimizer.ask(3)
    twin = pickle.loads(pickle.dumps(optimizer))
    for each in (optimizer, twin):
        each.tell(points[1:], [1, 2])
    assert optimizer.ask(2) == twin.ask(2)
