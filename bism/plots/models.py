"""Pictures of what the models learn from strings."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from numpy.typing import ArrayLike, NDArray

from bism._ext.population import Population
from bism.linkage import building_blocks, simultaneity_matrix
from bism.network import Network
from bism.plots.canvas import LITERAL, Places, figure_and_axes, labels_of, panels
from bism.strings import Floats

MAX_DRAWN_BITS = 2000  # a heat map of more bits shows an even sample of them
MAX_LABELS = 100
MAX_PANEL_LABELS = 40


def _label_size(count: int) -> float:
    return min(9, 380 / count)


def _sample(positions: NDArray[np.intp]) -> NDArray[np.intp]:
    return positions[:: -(-len(positions) // MAX_DRAWN_BITS)]


def _shares(strings: NDArray[Any], positions: NDArray[np.intp]) -> Floats:
    """The matrix of these columns, as shares of the most that a pair can reach."""
    shares: Floats = simultaneity_matrix(strings[:, positions]) / max(1, len(strings) ** 2 // 4)
    np.fill_diagonal(shares, np.nan)
    return shares


def _scale(matrices: list[Floats]) -> Normalize:
    """From the least share to the greatest, since rare bits keep all shares small."""
    shares = np.ma.masked_invalid(matrices)
    low, high = (shares.min(), shares.max()) if shares.count() else (0, 1)
    return Normalize(low, high) if low < high else Normalize(0, 1)


def _heat_map(ax: Axes, shares: Floats, scale: Normalize) -> Any:
    ax.set_facecolor("0.6")  # shows through the diagonal
    return ax.imshow(shares, cmap="Blues", norm=scale)


def matrix(
    strings: ArrayLike,
    blocks: Sequence[Sequence[int]] | None = None,
    *,
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The simultaneity matrix as a heat map, ordered by `blocks`: by default, those found."""
    population = strings if isinstance(strings, Population) else Population(strings)
    labels = labels_of(names, population.n_bits)
    blocks = building_blocks(population, seed=0) if blocks is None else blocks
    order = np.array([position for block in blocks for position in block], np.intp)
    if not np.array_equal(np.sort(order), np.arange(population.n_bits)):
        raise ValueError(f"blocks must hold each of the {population.n_bits} positions once")
    drawn = _sample(order)
    figure, ax = figure_and_axes(ax, 8, 7)
    shares = _shares(np.asarray(population), drawn)
    image = _heat_map(ax, shares, _scale([shares]))
    figure.colorbar(image, ax=ax, shrink=0.8, label="simultaneity, as a share of its maximum")
    if len(drawn) <= MAX_LABELS:
        ticks, size = [labels[position] for position in drawn], _label_size(len(drawn))
        ax.set_xticks(range(len(drawn)), ticks, rotation=90, fontsize=size, **LITERAL)
        ax.set_yticks(range(len(drawn)), ticks, fontsize=size, **LITERAL)
        for end, width in zip(np.cumsum(sizes := list(map(len, blocks))), sizes, strict=True):
            corner = end - width - 0.5
            ax.add_patch(Rectangle((corner, corner), width, width, fill=False, edgecolor="C1"))
    else:
        some = f"{len(drawn):,} of the " if len(drawn) < len(order) else ""
        ax.set(xticks=[], yticks=[], xlabel=f"{some}{len(order):,} bits, ordered by block")
    ax.set_title(f"{len(blocks):,} block{'s' * (len(blocks) > 1)} in {len(population):,} strings")
    return figure


def _chain_order(similarity: Floats) -> list[int]:
    """Prim's order, in which every single-linkage cluster is an interval."""
    order, nearest = [0], similarity[0].copy()
    while len(order) < len(similarity):
        nearest[order[-1]] = np.nan  # np.maximum keeps it so
        order.append(int(np.nanargmax(nearest)))
        nearest = np.maximum(nearest, similarity[order[-1]])
    return order


def generations(
    snapshots: Mapping[int, ArrayLike], *, names: Sequence[str] | None = None, ax: Places = None
) -> Figure:
    """The matrix over a run, as in the first paper's Figure 4, with linked bits side by side.

    `snapshots` maps evaluations to populations, as `bism.profiling.run_with_snapshots` gives them.
    """
    populations = [np.asarray(Population(strings)) for strings in snapshots.values()]
    if len({strings.shape[1] for strings in populations}) != 1:
        raise ValueError("snapshots must hold at least one population, all with the same n_bits")
    drawn = _sample(np.arange(populations[0].shape[1]))
    matrices = [_shares(strings, drawn) for strings in populations]
    order, scale = _chain_order(np.nan_to_num(sum(matrices))), _scale(matrices)
    labels = labels_of(names, populations[0].shape[1])
    figure, axes = panels(ax, len(matrices), 4, (3, 3.2))
    for panel, evaluations, shares in zip(axes, snapshots, matrices, strict=True):
        image = _heat_map(panel, shares[np.ix_(order, order)], scale)
        panel.set(xticks=[], yticks=[], title=f"{evaluations:,} evaluations")
    if names is not None and len(order) <= MAX_PANEL_LABELS:
        ticks, size = [labels[drawn[place]] for place in order], _label_size(2 * len(order))
        for panel in axes[::4]:
            panel.set_yticks(range(len(order)), ticks, fontsize=size, **LITERAL)
    figure.colorbar(image, ax=axes, shrink=0.8, label="share of the maximum")
    return figure


def _depth_first(n_bits: int, edges: list[tuple[int, int]]) -> list[int]:
    neighbours: list[list[int]] = [[] for _ in range(n_bits)]
    for parent, child in edges:
        neighbours[parent].append(child)
        neighbours[child].append(parent)
    seen: dict[int, None] = {}
    stack = list(reversed(range(n_bits)))
    while stack:
        if (bit := stack.pop()) not in seen:
            seen[bit] = None
            stack += sorted(neighbours[bit], reverse=True)
    return list(seen)


def _draw_arrows(ax: Axes, starts: Floats, ends: Floats, thickness: float) -> None:
    """Curves between points of the unit circle, which bend inward the more the longer they are."""
    lengths = np.linalg.norm(ends - starts, axis=1, keepdims=True)
    controls = (starts + ends) / 2 * np.maximum(0.92 - 0.8 * lengths, 0)
    codes = np.tile([Path.MOVETO, Path.CURVE3, Path.CURVE3], len(starts))
    curves = Path(np.stack([starts, controls, ends], axis=1).reshape(-1, 2), codes)
    ax.add_artist(PathPatch(curves, fill=False, edgecolor="C0", linewidth=thickness, alpha=0.8))
    heads = (ends - controls) / np.linalg.norm(ends - controls, axis=1, keepdims=True)
    size = 0.075 * thickness
    ax.quiver(
        *(ends - 0.3 * size * heads).T,
        *(size * heads).T,
        color="C0",
        pivot="tip",
        units="xy",
        scale=1,
        width=size / 5,
    )


def network(
    model: Network, *, names: Sequence[str] | None = None, ax: Axes | None = None
) -> Figure:
    """A network on a circle, with linked bits side by side and an arrow from each parent."""
    n_bits = len(model.parents)
    labels = labels_of(names, n_bits)
    edges = [(parent, child) for child, parents in enumerate(model.parents) for parent in parents]
    degrees = np.empty(n_bits)
    degrees[_depth_first(n_bits, edges)] = np.linspace(90, -270, n_bits, endpoint=False)
    places = np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    figure, ax = figure_and_axes(ax, 7.5, 7.5)
    thickness = float(np.clip(60 / n_bits, 0.3, 1))
    if edges:
        parents, children = np.array(edges).T
        _draw_arrows(ax, places[parents], places[children], thickness)
    ax.scatter(places[:, 0], places[:, 1], s=30 * thickness**2, color="0.15", zorder=3)
    margin = 1.05
    if n_bits <= 2 * MAX_LABELS:
        size = _label_size(n_bits // 3 + 1)
        margin += 0.03 + 0.004 * size * max(map(len, labels))
        for label, angle, (x, y) in zip(labels, degrees, 1.04 * places, strict=True):
            side, turn = ("right", 180) if angle < -90 else ("left", 0)
            style: Any = {"rotation": angle + turn, "rotation_mode": "anchor", "fontsize": size}
            ax.text(x, y, label, ha=side, va="center", **style, **LITERAL)
    ax.set(xlim=(-margin, margin), ylim=(-margin, margin), aspect="equal")
    ax.set_title(f"{n_bits:,} bits, {len(edges):,} edge{'s' * (len(edges) != 1)}")
    ax.set_axis_off()
    return figure
