"""The front and the cache against plain versions, through tell."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mohboa


def numbered(count, n_bits=20):
    return np.arange(count)[:, None] >> np.arange(n_bits) & 1


def front_of(points, **options):
    optimizer = mohboa.Hybrid(20, **(options or {"direction": "maximize"}))
    optimizer.tell(numbered(len(points)), np.array(points, float))
    return optimizer.result


values = st.sampled_from([-np.inf, -1, 0, 1, 2, 3, 1e308, np.inf])


@given(st.integers(2, 4).flatmap(lambda m: st.lists(st.tuples(*[values] * m), min_size=1)))
def test_the_front_holds_the_first_string_of_each_undominated_point(points):
    def dominated(point):
        return any(other != point and all(np.greater_equal(other, point)) for other in points)

    result = front_of(points)
    expected = {point: points.index(point) for point in points if not dominated(point)}
    found = (result.x @ 2 ** np.arange(20)).tolist()
    assert dict(zip(map(tuple, result.front.tolist()), found, strict=True)) == expected
    assert len(found) == len(expected)


def test_points_that_differ_by_rounding_are_one():
    points = [(0.3, 0.1 + 0.2), (0.1 + 0.2, 0.3), (0.3 - 1e-13, 0.3 + 1e-13), (0.1 + 0.2, 0.2)]
    assert front_of(points).front.tolist() == [list(points[0]), list(points[2])]


@pytest.mark.parametrize("n_objectives", [2, 3])
def test_a_large_front_is_thinned_evenly_and_keeps_its_extremes(n_objectives):
    points = np.random.default_rng(0).dirichlet(np.ones(n_objectives), 14_000)
    result = front_of(points)
    assert result.thinned
    assert "thinned" in repr(result)
    assert 7000 < len(result.front) <= 10_000
    assert np.array_equal(result.front.max(axis=0), points.max(axis=0))
    gaps = np.abs(points[::100, None] - result.front).max(axis=2).min(axis=1)
    assert gaps.max() < 2 * 7000 ** (-1 / (n_objectives - 1))


def test_hypervolume_follows_the_directions():
    result = front_of([(1, 1), (2, 3)], directions=("minimize", "maximize"))
    assert result.hypervolume([4, 0]) == 3 * 1 + 2 * 2
    assert result.hypervolume([0, 0]) == 0
    with pytest.raises(ValueError, match="reference"):
        result.hypervolume([1, 2, 3])


@pytest.mark.parametrize(
    ("function", "cause"),
    [(lambda x: x.sum(), "scalar"), (lambda x: [1.0] * (2 + x[0]), "number of objectives")],
)
@pytest.mark.parametrize("method", ["hybrid", "mohboa"])
def test_a_wrong_number_of_objectives_is_named(function, cause, method):
    with pytest.raises(ValueError, match=cause):
        mohboa.maximize(function, 20, method=method, seed=1)


@pytest.mark.parametrize("method", ["hybrid", "mohboa"])
def test_every_method_takes_the_most_objectives(method):
    weights = np.random.default_rng(0).normal(size=(256, 20))
    options = {"method": method, "max_evaluations": 400, "costly": False, "noisy": False}
    result = mohboa.maximize(weights[:255].dot, 20, seed=1, **options)
    assert result.front.shape == (400, 255)
    with pytest.raises(ValueError, match="the limit is 255 objectives"):
        mohboa.maximize(weights.dot, 20, method=method, seed=1)
