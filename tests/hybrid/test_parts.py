"""Each part alone, through the scheduler, and the models of the walk and the pyramid alone."""

import pickle
from itertools import product

import numpy as np
import pytest
from harness import Recorder

import bism
from bism import problems
from bism._ext.core.variables import Variables
from bism.methods import parts


def alone(names, space, **options):
    optimizer = bism.Hybrid(space, direction="maximize", **{"seed": 1, "costly": False} | options)
    optimizer._without = tuple(set(parts.PARTS) - set(names))
    return optimizer


def agreeing_triples(x):
    """Three variables score only when they agree, and two that agree cost a little."""
    a, b, c = np.reshape(x, (-1, 3)).T
    return float(np.where((a == b) & (b == c), 1 + a, -0.1 * ((a == b) | (b == c))).sum())


@pytest.mark.parametrize(
    ("name", "problem", "budget"),
    [
        ("walk", problems.onemax(100, scramble=1), 200),
        ("walk", problems.leading_ones(60, scramble=1), 1500),
        ("pyramid", problems.trap(30, scramble=1), 30_000),
        ("hierarchy", problems.htrap1(27, scramble=1), 2000),
    ],
)
def test_a_part_alone_solves_its_kind_of_function(name, problem, budget):
    assert (
        alone([name], problem.n_bits).run(problem, max_evaluations=budget).stop_reason == "target"
    )


def test_the_walk_alone_reaches_the_best_value_of_each_kind_of_variable():
    space = {"flag": bool, "colour": list("rgbk"), "few": range(9), "many": range(10**9)}
    wanted = {"flag": True, "colour": "k", "few": 6, "many": 123_456_789}

    def function(p):
        hits = (p["flag"] == wanted["flag"]) + (p["colour"] == wanted["colour"])
        return hits - abs(p["few"] - 6) - abs(p["many"] - wanted["many"]) / 1e9

    assert alone(["walk"], space).run(function, max_evaluations=1500).x == wanted


def test_the_pyramid_alone_mixes_whole_variables():
    optimizer = alone(["pyramid"], bism.Array(bism.Choice(range(3)), 24))
    assert optimizer.run(agreeing_triples, target=24, max_evaluations=30_000).fitness == 24


def test_the_hierarchy_alone_groups_variables_with_many_values():
    def function(x):
        return float(np.count_nonzero(x[:10] == (x[10:] + 1) % 4))

    result = alone(["hierarchy"], bism.Array(bism.Choice(range(4)), 20)).run(
        function, max_evaluations=1500
    )
    assert sorted(map(len, result.blocks)) == [2] * 10


def test_the_census_draws_points_only_when_the_search_moves_what_does_not_matter():
    def drawn(function):
        optimizer = alone(["guide"], 40, costly=True)
        optimizer.run(function, max_evaluations=250, noisy=False)
        return optimizer._scheduler.parts[0].census.n_drawn

    assert (drawn(lambda x: x[:4].sum()), drawn(np.sum)) == (48, 0)


def test_the_part_in_the_manual_needs_only_its_line_in_the_registry(handles, monkeypatch):
    monkeypatch.setitem(parts._CLASSES, "jumps", handles.Jumps)
    optimizer = alone(["jumps"], 20)
    assert optimizer.run(problems.onemax(20), max_evaluations=3000).fitness == 20
    assert optimizer._scheduler.parts[-1].spent > 0


def test_every_part_runs_and_survives_pickling():
    nk, weights = problems.nk(40, 4), np.arange(40) * 37 % 41
    functions = [
        nk,
        lambda x: nk(x) + 0.01 * np.sin(x @ weights),
        lambda x: np.sin(x @ weights**2),
        lambda x: x @ weights - 90 * np.maximum(0, x.sum(-1) - 9),
        lambda x: x[..., :4].sum(-1),
    ]
    ran = set()
    for function, costly in zip(functions, [False, False, False, True, True], strict=True):
        optimizer = bism.Hybrid(40, direction="maximize", seed=1, costly=costly, vectorized=True)
        resumed, whole, budget = Recorder(function), Recorder(function), 1000 if costly else 8000
        for so_far in range(budget // 10, budget + 1, budget // 10):
            optimizer.run(resumed, max_evaluations=so_far)
            optimizer = pickle.loads(pickle.dumps(optimizer))
        bism.maximize(whole, 40, seed=1, costly=costly, vectorized=True, max_evaluations=budget)
        assert resumed.strings == whole.strings
        ran |= {type(part).__name__.lower() for part in optimizer._scheduler.parts if part.spent}
    assert ran == set(parts.PARTS)


def test_the_tree_keeps_variables_that_determine_each_other_together(handles):
    random = np.random.default_rng(0)
    a, b, c = random.integers([5, 2, 3], size=(200, 3)).T
    points = np.column_stack([a, b, c, (a + 2) % 5, 1 - b, (c + 1) % 3, 0 * a])
    masks = handles.clusters(Variables([5, 2, 3, 5, 2, 3, 4], [False] * 7), points.tolist())
    assert sorted(masks[:3]) == [
        [0, 0, 3, 0, 0, 3, 0],
        [0, 1, 0, 0, 1, 0, 0],
        [7, 0, 0, 7, 0, 0, 0],
    ]


@pytest.mark.parametrize("linked", [False, True])
def test_signs_conflict_until_the_deciding_bit_is_linked(handles, linked):
    def function(x):
        return 2 * x[0] + (x[0] == x[1])

    def change(x, bit):
        return int(np.sign(function([v ^ (i == bit) for i, v in enumerate(x)]) - function(x)))

    sightings = [(x, bit, change(x, bit)) for x in product([0, 1], repeat=2) for bit in (0, 1)]
    links = [(0, 1), (1, 0)] * linked
    conflicts, end = handles.signs_climb(2, links, 40 * sightings, [0, 0])
    assert conflicts == (set() if linked else {1})
    assert not linked or end == [1, 1]


def test_prospects_try_every_change_once_and_again_after_the_last_gain(handles):
    tables = np.random.default_rng(0).random((6, 4))
    tried, end = handles.climb(
        Variables([4] * 6, [False] * 6), lambda x: tables[range(6), x].sum(), [0] * 6
    )
    assert end == tables.argmax(axis=1).tolist()
    neighbours = [[*end[:i], v, *end[i + 1 :]] for i in range(6) for v in range(4) if v != end[i]]
    assert sorted(tried[-18:]) == sorted(neighbours)
    assert len(tried) <= 2 * 18 + 6


def test_hope_adds_separate_gains_and_keeps_the_first_of_two_that_clash(handles):
    moves = [[1, 0, 0], [0, 0, 2], [2, 0, 0]]
    point, value = handles.hope_after(Variables([3] * 3, [False] * 3), sum, [0, 0, 0], moves)
    assert (point, value) == ([1, 0, 2], 3)
