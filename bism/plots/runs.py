"""Pictures of how runs went, and of what their models cost."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator

from bism.engine.result import BaseResult, Result
from bism.plots.canvas import LITERAL, Places, figure_and_axes, objective_labels, panels
from bism.profiling import ModelCost


def convergence(
    results: BaseResult | Mapping[str, BaseResult],
    *,
    objectives: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The best value, or the front's size, against evaluations, for one run or for named runs."""
    named = results if isinstance(results, Mapping) else {"": results}
    figure, ax = figure_and_axes(ax, 7, 4.5)
    lines, longest = [], 1
    for result in named.values():
        steps = np.array(result.history + result.history[-1:], np.float64).reshape(-1, 2)
        steps[-1:, 0], longest = result.evaluations, max(longest, result.evaluations)
        end = slice(-1, None)
        lines += ax.step(steps[:, 0].clip(1), steps[:, 1], "o-", where="post", markevery=end)
        if isinstance(result, Result):
            ax.set_ylabel(f"best {objective_labels(objectives, 1)[0]}", **LITERAL)
        else:
            ax.set_ylabel("points on the front")
    ax.set(xlabel="evaluations", xlim=(1, 1.2 * longest), xscale="log")
    ax.grid(alpha=0.3)
    if isinstance(results, Mapping):
        for text, name in zip(ax.legend(lines, ["run"] * len(lines)).texts, named, strict=True):
            text.set(text=str(name), **LITERAL)  # a legend would drop names that start with _
    return figure


def profile(costs: Iterable[ModelCost], *, ax: Places = None) -> Figure:
    """Seconds and bytes of a build against the number of bits, as in the first paper's Figure 6."""
    costs = sorted(costs)
    figure, axes = panels(ax, 3, 3, (3.3, 3.8))
    measures = [
        ("seconds", "time", "s"),
        ("bytes_allocated", "allocated", "B"),
        ("peak_bytes", "peak", "B"),
    ]
    sizes = sorted({cost.n_bits for cost in costs})
    for panel, (field, title, unit) in zip(axes, measures, strict=True):
        for model in dict.fromkeys(cost.model for cost in costs):
            points = [(cost.n_bits, getattr(cost, field)) for cost in costs if cost.model == model]
            panel.loglog(*zip(*points, strict=True), "o-", label=model)
        panel.set(title=title, xlabel="bits")
        panel.set_xticks(ticks := sizes[:: len(sizes) // 7 + 1], list(map(str, ticks)))
        panel.set_xticks([], minor=True)
        panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        panel.set_yticks([], minor=True)
        panel.yaxis.set_major_formatter(EngFormatter(unit))
        panel.grid(alpha=0.3)
    axes[0].legend()
    return figure
