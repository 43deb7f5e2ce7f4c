"""Where pictures are drawn, and how the user's names are written on them."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

Places: TypeAlias = Axes | Sequence[Axes] | NDArray[Any] | None

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # so that a $ stays a $
LONGEST_LABEL = 30


def figure_and_axes(ax: Axes | None, width: float, height: float) -> tuple[Figure, Axes]:
    figure, (axes,) = panels(ax, 1, 1, (width - 1, height))
    return figure, axes


def panels(
    ax: Places, count: int, most_columns: int, inches: tuple[float, float]
) -> tuple[Figure, list[Axes]]:
    """`count` axes: those given, the parts of one that is given, or new ones of this size."""
    columns = min(count, most_columns)
    rows = -(-count // columns)
    if ax is None:
        new = Figure((1 + inches[0] * columns, inches[1] * rows), dpi=150, layout="constrained")
        return new, [new.add_subplot(rows, columns, place + 1) for place in range(count)]
    axes = list(np.ravel(np.array(ax, object)))
    if len(axes) not in (1, count) or not all(isinstance(given, Axes) for given in axes):
        raise ValueError(f"ax must be one matplotlib Axes, or {count} of them, one for each panel")
    figure = axes[0].figure
    if len(axes) < count:
        axes[0].set_axis_off()
        if (cell := axes[0].get_subplotspec()) is not None:
            grid = cell.subgridspec(rows, columns)
        else:
            box = axes[0].get_position()
            edges = {"left": box.x0, "right": box.x1, "bottom": box.y0, "top": box.y1}
            grid = figure.add_gridspec(rows, columns, **edges)
        axes = [figure.add_subplot(grid[place]) for place in range(count)]
    return figure.figure, axes  # a subfigure's figure is the whole


def label_of(name: object) -> str:
    label, half = " ".join(str(name).split()), LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[: half - 1]}\u2026{label[-half:]}"


def labels_of(names: Sequence[str] | None, count: int, keyword: str = "names") -> list[str]:
    if names is not None and len(names) != count:
        raise ValueError(f"{keyword} must have {count} entries, not {len(names)}")
    return [label_of(name) for name in (range(count) if names is None else names)]


def objective_labels(names: Sequence[str] | None, count: int) -> list[str]:
    if names is None:
        return ["value"] if count == 1 else [f"objective {i + 1}" for i in range(count)]
    return labels_of([names] if isinstance(names, str) else names, count, "objectives")
