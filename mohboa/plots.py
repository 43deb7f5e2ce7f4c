"""Pictures of fronts and profiles. Each function returns a matplotlib figure."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from bism.extras import needs_extra
from bism.plots import convergence, importance, interactions, values
from bism.plots.canvas import LITERAL, Places, objective_labels, panels
from bism.strings import Floats
from mohboa.profiling import STEPS, RunProfile
from mohboa.result import Result

with needs_extra("plot"):
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

__all__ = ["convergence", "front", "importance", "interactions", "profile", "values"]


def _scatter(ax: Axes, found: Floats, target: Floats | None, labels: list[str]) -> None:
    if target is not None:
        ax.scatter(
            target[:, 0], target[:, 1], s=70, facecolors="none", edgecolors="0.5", label="target"
        )
    ax.scatter(found[:, 0], found[:, 1], s=np.clip(3000 / len(found), 3, 18), label="found")
    ax.set_xlabel(labels[0], **LITERAL)
    ax.set_ylabel(labels[1], **LITERAL)
    ax.grid(alpha=0.3)


def _parallel_axes(ax: Axes, found: Floats, labels: list[str]) -> None:
    finite = np.ma.masked_invalid(found)
    low, high = finite.min(axis=0).filled(0), finite.max(axis=0).filled(0)
    heights = ((finite - low) / np.where(high > low, high - low, 1)).filled(np.nan)
    places = np.broadcast_to(np.arange(len(labels)), heights.shape)
    lines = list(np.stack([places, heights], axis=-1))
    alpha = float(np.clip(40 / len(found), 0.05, 0.8))
    ax.add_collection(LineCollection(lines, array=heights[:, 0], linewidths=0.8, alpha=alpha))
    ticks = [
        f"{label.replace(' (', chr(10) + '(')}\n{least:.4g} to {most:.4g}"
        for label, least, most in zip(labels, low, high, strict=True)
    ]
    ax.set_xticks(places[0], ticks, fontsize=8, **LITERAL)
    ax.set_yticks([0, 1], ["least", "most"])
    ax.set(xlim=(-0.2, len(labels) - 0.8), ylim=(-0.03, 1.03))
    ax.grid(axis="x", color="0.3")


def front(
    result: Result,
    target: ArrayLike | None = None,
    *,
    objectives: Sequence[str] | None = None,
    ax: Places = None,
) -> Figure:
    """Each pair of up to three objectives, beside `target`'s points; for more, parallel axes."""
    found, count = result.front, len(result.directions)
    names = objective_labels(objectives, count)
    labels = [f"{name} ({way})" for name, way in zip(names, result.directions, strict=True)]
    points = None if target is None else np.array(target, np.float64, ndmin=2)
    if points is not None and points.shape[1:] != found.shape[1:]:
        raise ValueError(f"target must be points of {count} objectives")
    if count in (2, 3):
        pairs = [list(pair) for pair in itertools.combinations(range(count), 2)]
        figure, axes = panels(ax, len(pairs), 3, (5 if count == 2 else 4, 4.6))
        for panel, pair in zip(axes, pairs, strict=True):
            known = None if points is None else points[:, pair]
            _scatter(panel, found[:, pair], known, [labels[i] for i in pair])
        if points is not None:
            axes[-1].legend()
    else:
        figure, axes = panels(ax, 1, 1, (min(30, 1 + 1.4 * count), 4.6))
        _parallel_axes(axes[0], found, labels)
    size = f"{len(found):,} {'infeasible ' * (not result.feasible)}point{'s' * (len(found) > 1)}"
    axes[len(axes) // 2].set_title(f"{size} after {result.evaluations:,} evaluations")
    return figure


def profile(runs: Mapping[int, RunProfile], *, ax: Places = None) -> Figure:
    """Time and bytes by step, as one stacked bar for each rebuild interval."""
    figure, (time, memory) = panels(ax, 2, 2, (4.5, 4.2))
    intervals = list(map(str, runs))
    for panel, field, title, unit in (
        (time, "seconds", "time", "s"),
        (memory, "bytes_allocated", "allocated", "B"),
    ):
        bottom = np.zeros(len(runs))
        for step in STEPS:
            heights = [getattr(run.steps[step], field) for run in runs.values()]
            panel.bar(intervals, heights, bottom=bottom, label=step)
            bottom += heights
        if panel is time:
            rest = [run.other_seconds for run in runs.values()]
            panel.bar(intervals, rest, bottom=bottom, color="0.8", label="other")
        panel.set(title=title, xlabel="generations between rebuilds")
        panel.yaxis.set_major_formatter(EngFormatter(unit))
    entries = time.get_legend_handles_labels()
    memory.legend(*entries, loc="center left", bbox_to_anchor=(1, 0.5), reverse=True)
    return figure
