"""A space encodes and decodes points, and refuses what is none."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bism
from bism import Array, Choice, Ordered, Subset
from bism.spaces import Space, as_space, integers


class Kernel:
    def __init__(self, width):
        self.width = width


MIXED = {
    "lto": bool,
    "level": ["O1", "O2", "Os"],
    "seed": range(-5, 10**12, 3),
    "rate": np.geomspace(1e-4, 1, 50),
    "fixed": ["only"],
    "queue": Choice([0, 1, 2]),
    "size": Ordered(["small", "medium", "large"]),
    "odd": [None, 1, 1.0, True, "1", (1, 2), [3], {"a": 1}, np.inf, len, Kernel(1), Kernel(2)],
    "machine": Array(Choice(range(5)), (2, 3)),
    "mask": Array(bool, 70),
    "sites": Subset(["north", "south", "harbour", "hill"], range(1, 3)),
}
SPACES = [
    MIXED,
    Array(["a", "b", "c"], 4),
    Array([(0, 1), (1, 0)], 2),
    Array(range(10**30, 10**30 + 5), 2),
    Array(bool, (2, 2)),
    Array([7], 3),
    Subset([(0, 1), (1, 2), (2, 0)], 2),
    Subset(range(100), 8),
    {"a": [1]},
    70,
    integers([-3, 5, 0, 0], [9, 5, 1, 2**40]),
    integers([2], [2]),
]


def drawn(space, seed, count=5):
    shape = (count, space.variables.n_words)
    words = np.random.default_rng(seed).integers(2**64, size=shape, dtype=np.uint64)
    words[:, -1] &= np.uint64(2**64 - 1 >> -space.n_bits % 64)
    return space.variables.points_of(words)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(SPACES), st.integers(0, 2**32))
def test_every_way_out_has_a_way_back(description, seed):
    space = as_space(description)
    packed = drawn(space, seed)
    points = space.points(packed, None)
    again, one = space.encode(points, "points")
    assert (again.tolist(), one) == (packed.tolist(), False)
    again, one = space.encode(points[0], "points")
    assert (again.tolist(), one) == (packed[:1].tolist(), True)
    assert np.array_equal(space.encode_columns(space.columns(packed), "known"), packed)
    assert np.array_equal(pickle.loads(pickle.dumps(space)).encode(points, "x")[0], packed)
    loaded = Space.from_json(json.loads(json.dumps(space.to_json(), allow_nan=False)))
    space.check_same(loaded.to_json())
    assert np.array_equal(space.encode_columns(loaded.columns(packed), "known"), packed)
    assert len(space.names) == space.variables.count
    assert space.encode([], "points")[0].shape == (0, space.variables.n_words)


def test_points_hold_the_users_own_values():
    space = as_space(MIXED)
    packed = drawn(space, 0, 40)
    indices, batch = space.variables.indices(packed), space.batch(packed, None)
    for row, point in enumerate(space.points(packed, None)):
        assert list(point) == list(MIXED)
        assert point["lto"] is bool(indices[row, 0])
        assert point["seed"] == -5 + 3 * indices[row, 2]
        assert point["odd"] is MIXED["odd"][indices[row, 6]]
        assert point["machine"].tolist() == indices[row, 7:13].reshape(2, 3).tolist()
        assert point["mask"].tolist() == indices[row, 13:83].tolist()
        assert type(point["mask"]) is bism.Bits
        assert point["sites"] == np.array(MIXED["sites"].items)[batch["sites"][row]].tolist()
        assert all(np.array_equal(batch[name][row], point[name]) for name in list(MIXED)[:7])
    assert space.names[7:9] == ["machine[0,0]", "machine[0,1]"]
    assert space.names[-2] == "sites[harbour]"
    assert space.points(packed, np.int8)[0]["mask"].dtype == np.int8


@pytest.mark.parametrize(
    ("variable", "cause"),
    [
        ({1, 2}, "set"),
        ("abc", "text"),
        (Choice("abc"), "text"),
        ([], "no values"),
        (range(0), "no values"),
        (["a", "b", "a"], "twice"),
        ([[1], [1]], "twice"),
        ([np.nan, np.nan], "twice"),
        (5, "must be bool"),
        (int, "must be bool"),
        (np.eye(2), "flat"),
        (range(10**30), "limit"),
        (Choice(range(10**9)), "limit"),
        (Array(bool, (10**6, 10**6)), "limit"),
        (Array(bool, 0), "shape"),
        (Array(Subset("ab"), 2), "Array"),
        (Subset(range(10**12)), "limit"),
        (Subset({1, 2}, 1), "set"),
        (Subset([1, 2], 3), "size"),
        (Subset(range(9), range(0, 6, 2)), "gaps"),
    ],
)
def test_a_bad_variable_is_refused_by_name(variable, cause):
    with pytest.raises((TypeError, ValueError), match=cause) as caught:
        as_space({"fine": bool, "culprit": variable})
    assert "culprit" in str(caught.value)


@pytest.mark.parametrize(
    "change",
    [
        {"level": "O9"},
        {"seed": -4},
        {"seed": 1.5},
        {"rate": 0.5},
        {"lto": 2},
        {"fixed": "other"},
        {"machine": [0, 1]},
        {"machine": np.full((2, 3), 5)},
        {"sites": []},
        {"sites": ["hill", "hill"]},
        {"sites": ["moon"]},
        {"sites": "hill"},
        {"extra": 1},
    ],
)
def test_a_point_outside_the_space_is_refused_by_name(change):
    space = as_space(MIXED)
    point = space.points(drawn(space, 0), None)[0]
    with pytest.raises((TypeError, ValueError), match=f"initial.*'{next(iter(change))}"):
        space.encode(point | change, "initial")


@pytest.mark.parametrize(
    "changed",
    [
        {"a": [2, 1], "b": [Kernel(1), Kernel(2)]},
        {"a": [1.0, 2.0], "b": [Kernel(1), Kernel(2)]},
        {"a": Choice([1, 2]), "b": [Kernel(1), Kernel(2)]},
        {"b": [Kernel(1), Kernel(2)], "a": [1, 2]},
        {"b": [Kernel(1), Kernel(2)]},
    ],
)
def test_a_changed_space_is_refused_by_name(changed):
    stored = as_space({"a": [1, 2], "b": [Kernel(1), Kernel(2)]}).to_json()
    as_space({"a": np.array([1, 2]), "b": (Kernel(1), Kernel(2))}).check_same(stored)
    with pytest.raises(ValueError, match="'a'"):
        as_space(changed).check_same(stored)


@pytest.mark.parametrize("pair", [[Kernel(1), Kernel(2)], [lambda x: x + 1, lambda x: x - 1]])
def test_reordered_objects_are_noticed(pair):
    with pytest.raises(ValueError, match="'f'"):
        as_space({"f": pair}).check_same(as_space({"f": pair[::-1]}).to_json())


def test_an_objects_text_is_not_stored():
    first, second = as_space({"client": [Kernel("secret"), Kernel("other")]}).to_json()[0]["choice"]
    assert first != second
    assert "secret" not in str(first)
