"""Pictures of results, and where every picture is drawn."""

import io

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure

import bism
import mohboa.plots
from bism import plots

QUICK = {"seed": 1, "noisy": False, "costly": False, "max_evaluations": 150}
SPACE = {r"$\no$": bool, "level": ["$a$", None, r"$\bad$"], "rate": np.geomspace(1e-3, 1, 40)}


def cost(p):
    return 4 * p[r"$\no$"] * (p["level"] is None) + np.log10(p["rate"])


@pytest.fixture(scope="module")
def result():
    return bism.minimize(cost, SPACE, **QUICK)


@pytest.fixture(scope="module")
def several():
    return mohboa.minimize(lambda p: (cost(p), -p["rate"], p["rate"] ** 2), SPACE, **QUICK)


def text_of(figure):
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawn := io.StringIO(), format="svg")
    return drawn.getvalue()


@pytest.mark.parametrize("plot", [plots.importance, plots.interactions, plots.values])
def test_names_stay_text(plot, result):
    text = text_of(plot(result, objectives=[r"$\cost$"]))
    assert r"$\no$" in text
    assert r"$\cost$" in text


def test_bars_are_the_shares(result):
    (ax,) = plots.importance(result).axes
    assert [bar.get_width() for bar in ax.patches] == list(result.importance.values())
    assert [label.get_text() for label in ax.get_yticklabels()] == list(result.importance)


def test_dots_are_the_evaluations(result):
    (ax,) = plots.values(result, "rate").axes
    assert np.array_equal(ax.collections[0].get_offsets(), result.to_frame()[["rate", "value"]])
    assert ax.get_xscale() == "log"
    with pytest.raises(ValueError, match="no variable 'speed'"):
        plots.values(result, ["speed"])


def test_a_result_without_a_model_says_so():
    few = bism.minimize(cost, SPACE, **QUICK | {"max_evaluations": 3})
    assert "too few" in text_of(plots.importance(few))
    assert len(plots.values(few).axes) == 3


def test_panels_divide_one_axes_or_take_several(several):
    figure = Figure()
    whole, given = figure.add_axes((0.1, 0.6, 0.8, 0.3)), figure.subplots(2, 3)[1]
    assert mohboa.plots.front(several, objectives=[r"$\x$", "b", "c"], ax=whole) is figure
    assert all(ax.get_position().y0 > 0.59 and ax.collections for ax in figure.axes[-3:])
    assert mohboa.plots.importance(several, ax=given) is figure
    assert all(ax.patches for ax in given)
    assert r"$\x$ (minimize)" in text_of(figure)
    with pytest.raises(ValueError, match="3 of them"):
        mohboa.plots.front(several, ax=given[:2])
