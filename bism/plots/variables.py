"""Pictures of what the variables do to the value.

With several objectives there is a panel for each, unless `objective` gives the index of one.
`objectives` gives their names.
"""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from bism.checks import check_int
from bism.engine.result import BaseResult
from bism.plots.canvas import LITERAL, Places, label_of, objective_labels, panels

if TYPE_CHECKING:
    from bism.engine.explain.choice import Explanation

MOST_PANELS = 6  # of variables, unless they are named
MOST_SETTINGS = 20  # on one axis, each with a label
MOST_DOTS = 5000
FAINT = 0.0005  # a share that would print as 0.0%


def _chosen(
    result: BaseResult, objective: int | None, objectives: Sequence[str] | None
) -> dict[int, str]:
    """The objectives to draw, with their labels."""
    labels = dict(enumerate(objective_labels(objectives, len(result._signs))))
    if objective is None:
        return labels
    return {objective: labels[check_int("objective", objective, 0, len(labels) - 1)]}


def _variable_label(name: object) -> str:
    return f"x[{name}]" if isinstance(name, int) else label_of(name)


def _bars(
    ax: Axes, shares: list[tuple[str, float]], most: int, explanation: "Explanation", kind: str
) -> None:
    shown = [(label, share) for label, share in shares[:most] if share >= FAINT]
    if explanation.explained is None:
        note = "too few different values to fit a model"
    else:
        note = f"the model predicts {explanation.explained:.0%} of the variance on unseen points"
    if not shown:
        message = "no model fits well enough" if explanation.importance is None else f"no {kind}"
        ax.text(0.5, 0.5, message, ha="center", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[], xlabel=note)
        return
    bars = ax.barh(range(len(shown)), [share for _, share in shown], height=0.7)
    ax.bar_label(bars, [f"{share:.1%}" for _, share in shown], padding=3, fontsize=8)
    ax.set_yticks(range(len(shown)), [label for label, _ in shown], **LITERAL)
    rest = sum(share >= FAINT for _, share in shares[most:])
    more = f" ({rest:,} more not shown)" if rest else ""
    ax.set(xlabel=f"share of the variance{more}\n{note}", ylim=(max(len(shown), 3) - 0.4, -0.6))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.margins(x=0.14)
    ax.spines[["top", "right"]].set_visible(False)


def importance(
    result: BaseResult,
    *,
    most: int = 15,
    objective: int | None = None,
    objectives: Sequence[str] | None = None,
    ax: Places = None,
) -> Figure:
    """The variables with the largest shares in `result.importance`, as bars."""
    chosen, most = _chosen(result, objective, objectives), check_int("most", most, 1)
    figure, axes = panels(ax, len(chosen), 3, (5.5, 1.5 + 0.2 * max(most, 10)))
    for panel, (index, label) in zip(axes, chosen.items(), strict=True):
        explanation = result._explanation(index)
        shares = (explanation.importance or {}).items()
        named = [(_variable_label(name), share) for name, share in shares]
        _bars(panel, named, most, explanation, "variable stands out")
        panel.set_title(f"Importance for {label}", **LITERAL)
    return figure


def interactions(
    result: BaseResult,
    *,
    most: int = 15,
    objective: int | None = None,
    objectives: Sequence[str] | None = None,
    ax: Places = None,
) -> Figure:
    """The pairs with the largest shares in `result.interactions`, as bars."""
    chosen, most = _chosen(result, objective, objectives), check_int("most", most, 1)
    figure, axes = panels(ax, len(chosen), 3, (6.5, 1.5 + 0.2 * max(most, 10)))
    for panel, (index, label) in zip(axes, chosen.items(), strict=True):
        explanation = result._explanation(index)
        shares = (explanation.interactions or {}).items()
        named = [(" \u00d7 ".join(map(_variable_label, pair)), share) for pair, share in shares]
        _bars(panel, named, most, explanation, "interaction was found")
        panel.set_title(f"Interactions in {label}", **LITERAL)
    return figure


def values(
    result: BaseResult,
    variables: Iterable[Any] | str | int | None = None,
    *,
    objective: int | None = None,
    objectives: Sequence[str] | None = None,
    ax: Places = None,
) -> Figure:
    """Each evaluation's value against a variable's setting: by default, for the leading six."""
    space, log = result._space, result._log
    chosen = _chosen(result, objective, objectives)
    places = {name: place for place, name in enumerate(space.names)}
    given = [variables] if isinstance(variables, str | int) else variables
    given = None if given is None else list(given)
    for name in given or ():
        if name not in places:
            raise ValueError(f"the space has no variable {name!r} with more than one value")
    if given == [] or not len(log.strings):
        raise ValueError("variables is empty" if given == [] else "the result holds no evaluations")
    drawn = [(index, name) for index in chosen for name in given or _leading(result, index)]
    most = min(MOST_DOTS, max(2, 2 * 10**7 // len(places)))
    rows = np.unique(np.linspace(0, len(log.strings) - 1, most).astype(np.intp))
    strings = np.concatenate([log.strings[rows], result._answer[:1]])
    columns, indices = space.columns(strings), space.variables.indices(strings)
    ordered = space.variables.layout()[1]
    figure, axes = panels(ax, len(drawn), 3, (3.6, 3))
    for number, (panel, (index, name)) in enumerate(zip(axes, drawn, strict=True)):
        across = _positions(panel, columns[name], indices[:, places[name]], ordered[places[name]])
        heights, feasible = log.values[rows, index], log.feasible[rows]
        dots: dict[str, Any] = {
            "s": 12,
            "linewidths": 0,
            "alpha": np.clip(150 / len(rows), 0.15, 0.7),
        }
        panel.scatter(across[:-1][feasible], heights[feasible], label="evaluated", **dots)
        if (infeasible := ~feasible & ~np.isnan(heights)).any():
            panel.scatter(
                across[:-1][infeasible], heights[infeasible], c="0.5", label="infeasible", **dots
            )
        if result.feasible and hasattr(result, "fitness"):
            panel.scatter(across[-1], result.fitness, s=90, c="C1", marker="*", label="best")
        panel.set_xlabel(_variable_label(name), **LITERAL)
        panel.set_ylabel(chosen[index], **LITERAL)
        panel.grid(axis="y", alpha=0.3)
        if not number:
            panel.legend(
                fontsize=7, ncols=3, loc="lower left", bbox_to_anchor=(0, 1), frameon=False
            )
    return figure


def _leading(result: BaseResult, objective: int) -> list[Any]:
    most = MOST_PANELS if len(result._signs) == 1 else MOST_PANELS // 2
    return list(result._explanation(objective).importance or result._space.names)[:most]


def _positions(
    ax: Axes, settings: NDArray[Any], indices: NDArray[np.int64], ordered: bool
) -> NDArray[Any]:
    """Where each setting lies along the axis, which it labels."""
    seen, firsts, places = np.unique(indices, return_index=True, return_inverse=True)
    numbers = all(isinstance(value, Real) for value in settings[firsts])
    if ordered and numbers and len(seen) > MOST_SETTINGS // 2:
        positions = settings.astype(np.float64)
        if positions.min() > 0 and np.ptp(positions) > 0:
            straight, curved = (
                np.corrcoef(indices, scale)[0, 1] for scale in (positions, np.log(positions))
            )
            ax.set_xscale("log" if abs(curved) > abs(straight) else "linear")
        return positions
    stride = -(-len(seen) // MOST_SETTINGS)
    shown = settings[firsts[::stride]].tolist()
    ticks = [f"{value:.4g}" if isinstance(value, float) else label_of(value) for value in shown]
    tilt: dict[str, Any] = {"rotation": 45, "ha": "right"} if len("  ".join(ticks)) > 36 else {}
    ax.set_xticks(range(0, len(seen), stride), ticks, fontsize=8, **tilt, **LITERAL)
    ax.set_xlim(-0.6, len(seen) - 0.4)
    spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(places))  # so that dots do not hide
    return np.asarray(places + np.append(spread[:-1], 0))
