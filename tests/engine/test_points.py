"""Every method speaks in the points of a space."""

import copy

import numpy as np
import pytest
from harness import every_default

import bism

SPACE = {
    "on": bool,
    "level": ["O1", "O2", "Os"],
    "unroll": range(1, 6),
    "sites": bism.Subset(["a", "b", "c", "d"], 2),
}
N_POINTS = 2 * 3 * 5 * 6
BEST = {"on": True, "level": "Os", "unroll": 5, "sites": ["a", "d"]}


def score(point):
    return float(sum(point[name] == value for name, value in BEST.items()))


@every_default
def test_each_point_is_evaluated_once_and_then_the_space_is_exhausted(method):
    seen = []
    result = method.run(lambda point: seen.append(str(point)) or score(point), SPACE)
    assert (result.stop_reason, method.x(result)) == ("exhausted", BEST)
    assert result.evaluations == len(seen) == len(set(seen)) == N_POINTS
    names = {"on", "level", "unroll", *(f"sites[{site}]" for site in "abcd")}
    assert {name for block in result.blocks or () for name in block} <= names


@every_default
def test_a_space_of_one_point(method):
    assert method.run(lambda point: 1.0, {"only": ["this"]}).evaluations == 1


@every_default
@pytest.mark.parametrize("vectorized", [False, True])
def test_a_list_of_constraints_must_all_hold(method, vectorized):
    rules = [lambda p: 3 - p["unroll"], lambda p: np.transpose([p["unroll"] - 2, p["on"] - 0.5])]
    options = {"constraints": rules, "vectorized": vectorized}
    result = method.run(lambda p: p["unroll"] * 1.0, SPACE, **options)
    assert (method.fitness(result), result.evaluations) == (3, N_POINTS // 5)


@every_default
def test_ask_tell_and_initial_take_points(method):
    optimizer = method.optimizer(SPACE, initial=[BEST | {"on": False}])
    points = optimizer.ask() + optimizer.ask(9, wait=False)
    assert points[0] == BEST | {"on": False}
    assert len({str(point) for point in points}) == len(points)
    optimizer.tell(points, method.values(np.array([score(point) for point in points])))
    with pytest.raises(ValueError, match="unroll"):
        optimizer.tell(BEST | {"unroll": 6}, method.values(9.0))
    optimizer.tell(BEST, method.values(4.0))
    assert method.x(optimizer.result) == BEST


def test_a_point_that_was_changed_in_place_is_not_taken_for_the_one_asked():
    space = SPACE | {"big": range(10**9), "row": bism.Array([1, 2, 3], 4)}
    changes = [
        lambda point: point["sites"].clear() or point["sites"].extend("ab"),
        lambda point: point["row"].fill(1),
        lambda point: point.update(big=5),
        lambda point: point.update(on=False),
    ]
    start = BEST | {"big": 10**8, "row": [3, 3, 3, 3]}
    optimizer = bism.Hybrid(space, direction="maximize", initial=start)
    [asked] = optimizer.ask(1)
    for value, change in enumerate(changes):
        point = copy.deepcopy(asked)
        change(point)
        optimizer.tell(point, value)
    assert (optimizer.result.evaluations, optimizer.result.migrants) == (0, 4)
    optimizer.tell([asked], [9])
    assert (optimizer.result.evaluations, optimizer.result.x["big"]) == (1, 10**8)


def test_an_errors_note_names_the_point():
    for options in ({}, {"constraints": lambda point: 1 / 0}):
        with pytest.raises(ZeroDivisionError) as caught:
            bism.maximize(lambda point: 1 / 0, SPACE, initial=BEST, **options)
        assert f"the point {BEST}" in caught.value.__notes__[0]


def test_a_problem_and_a_population_hold_points():
    problem = bism.Problem(score, SPACE, "maximize", target=4)
    assert bism.solve(problem).x == BEST
    optimizer = bism.HBOA(SPACE, direction="maximize", population_size=20, seed=1)
    assert optimizer.population == []
    optimizer.run(score, max_evaluations=50)
    assert all(len(point["sites"]) == 2 for point in optimizer.population)
    with pytest.raises(ValueError, match="space"):
        bism.Hybrid({"on": bool}, direction="maximize").run(problem)
