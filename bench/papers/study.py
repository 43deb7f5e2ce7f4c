"""What the experiments share: kept measurements, bisection, tables and plots."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import bism

SEED = 1


@dataclass
class Study:
    folder: Path
    full: bool

    def __post_init__(self):
        (self.folder / "measurements").mkdir(parents=True, exist_ok=True)

    def sizes(self, quick, more):
        return [*quick, *more] if self.full else quick

    def remember(self, name, measure, *arguments):
        """The kept result of `measure(*arguments)`, which is called only if there is none."""
        path = self.folder / "measurements" / f"{name.replace(' ', '_')}.json"
        if not path.exists():
            print(f"measuring {name}", file=sys.stderr, flush=True)
            unfinished = path.with_suffix(".part")
            unfinished.write_text(json.dumps(measure(*arguments)))
            unfinished.replace(path)
        return json.loads(path.read_text())

    def bisected(self, label, problem, method, seed=SEED, **settings):
        """The least population and its mean evaluations, or two Nones."""

        def measure():
            found = bism.bisect(problem, method, seed=seed, n_threads=1, **settings)
            return found.population_size, found.evaluations

        return self.remember(f"bisect {label} {problem.name} {problem.n_bits} {seed}", measure)

    def table(self, name, title, header, rows):
        lines = [header, ["---"] * len(header), *rows]
        text = f"## {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
        (self.folder / f"{name}.md").write_text(text)
        print(text, flush=True)

    def plot(self, name, figure):
        figure.savefig(self.folder / f"{name}.png")


def panels(count):
    figure = Figure((4.2 * count, 3.8), dpi=130, layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def log_plot(ax, curves, title, quantity):
    """Draws each curve, a dict from bits to a value or None, on logarithmic axes."""
    for label, curve in curves.items():
        ax.loglog(list(curve), np.array(list(curve.values()), float), "o-", label=label)
    sizes = sorted({size for curve in curves.values() for size in curve})
    ax.set(title=title, xlabel="bits", ylabel=quantity)
    ax.set_xticks(sizes, map(str, sizes))
    ax.set_xticks([], minor=True)
    ax.grid(alpha=0.3)
    ax.legend(fontsize="small")


def exponent(curve):
    """The slope of the least-squares line through a curve's logarithms, as text."""
    points = [(size, value) for size, value in curve.items() if value]
    return f"{np.polyfit(*np.log(points).T, 1)[0]:.2f}" if len(points) > 1 else "none"


def cell(population_size, evaluations):
    return "fails" if evaluations is None else f"{population_size:,} / {evaluations:,.0f}"
