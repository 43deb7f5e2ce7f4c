import io

import numpy as np
import pytest

import bism
import mohboa
from bism import plots
from bism.profiling import aligned_chunks, profile_models
from mohboa import plots as front_plots
from mohboa.profiling import profile_run

pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["$\\frac{$", 'a "b"', "c\\d", "_e", "$x_1$", "f"]
INTERLEAVED = aligned_chunks(6, 200, 3, seed=1)[:, [0, 3, 1, 4, 2, 5]]


def drawn(figure):
    figure.savefig(io.BytesIO(), dpi=20)
    return figure.axes[0]


def test_the_matrix_is_ordered_by_blocks_and_names_stay_text():
    ax = drawn(plots.matrix(INTERLEAVED, names=NAMES))
    assert [label.get_text() for label in ax.get_yticklabels()] == NAMES[::2] + NAMES[1::2]
    assert (ax.images[0].get_array()[0, 1:] > 0.9).tolist() == [True, True, False, False, False]


def test_generations_put_linked_bits_side_by_side():
    figure = plots.generations({10: aligned_chunks(6, 200, 1, seed=1), 2000: INTERLEAVED})
    assert drawn(figure).get_title() == "10 evaluations"
    assert figure.axes[1].images[0].get_array()[:3, :3].min() > 0.9


def test_a_network_has_an_arrow_for_each_edge():
    ax = drawn(plots.network(bism.learn_network(INTERLEAVED), names=NAMES))
    assert [text.get_text() for text in ax.texts] == NAMES
    assert ax.collections[0].N == 4


def test_one_constant_bit():
    assert drawn(plots.matrix([[1]])).get_title().startswith("1 block in")
    assert drawn(plots.network(bism.learn_network([[1]]))).get_title().endswith("0 edges")


def test_convergence_runs_to_the_last_evaluation():
    result = bism.maximize(np.sum, 10, max_evaluations=300, seed=1)
    never = bism.maximize(np.sum, 4, constraints=lambda x: -1, seed=1)
    ax = drawn(plots.convergence({NAMES[0]: result, "_none": never}))
    assert ax.lines[0].get_xydata()[-1].tolist() == [300, 10]
    assert [text.get_text() for text in ax.get_legend().texts] == [NAMES[0], "_none"]


def test_profiles():
    costs = profile_models(INTERLEAVED, repeats=1)
    assert drawn(plots.profile(costs)).lines[1].get_xydata().tolist() == [[6, costs[1].seconds]]
    run = profile_run(mohboa.problems.onemax_zeromax(12), seed=1)
    bars = drawn(front_plots.profile({2: run})).patches
    assert sum(bar.get_height() for bar in bars) == pytest.approx(run.result.seconds)


@pytest.mark.parametrize(("objectives", "panels"), [(2, 1), (3, 3), (5, 1)])
def test_fronts(objectives, panels):
    result = mohboa.solve(mohboa.problems.knapsack(12, objectives), max_evaluations=200, seed=1)
    figure = front_plots.front(result, result.front[:1])
    marks = drawn(figure).collections[-1]
    assert len(figure.axes) == panels
    assert len(marks.get_offsets() if objectives < 4 else marks.get_paths()) == len(result.front)
