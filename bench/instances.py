"""The public instances in a --data folder, as its index.csv lists them."""

import csv
from dataclasses import replace
from pathlib import Path

import bism


def listed(data: Path) -> dict[str, dict[str, str]]:
    """The single-objective files' rows."""
    with (data / "index.csv").open(newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file) if row["format"] != "mo-knapsack"}


def instance(data: Path, name: str) -> bism.Problem:
    """A file's problem, with its listed optimum as the target."""
    row = listed(data)[name]
    problem = bism.problems.read(data / name, row["format"], direction=row["direction"])
    return replace(problem, target=float(row["optimum"]))
