"""Chooses the reader of an instance file."""

from dataclasses import replace

from bism.checks import check_choice
from bism.problem import Direction, Problem
from bism.problems.dimacs import declared_format, read_cnf, read_wcnf
from bism.problems.graphs import read_ising, read_maxcut, read_qubo
from bism.problems.knapsacks import read_knapsack
from bism.problems.scanning import read_header
from bism.problems.text import FilePath, Text, open_text

READERS = {
    "cnf": read_cnf,
    "wcnf": read_wcnf,
    "qubo": read_qubo,
    "maxcut": read_maxcut,
    "ising": read_ising,
    "knapsack": read_knapsack,
}


def _stated_format(text: Text) -> str:
    """Only DIMACS files say what they are. A QUBO and a graph look just alike."""
    suffixes = text.name.lower().split(".")[1:]
    header = read_header(text, "its first line of data", consume=False)
    if "wcnf" in suffixes or header.words[0] == "h":
        return "wcnf"
    if found := declared_format(header) or ("cnf" in suffixes and "cnf"):
        return found
    raise ValueError(
        f"{text.path} does not state its format: give format (--format) as one of "
        + ", ".join(READERS)
    )


def read(
    path: FilePath, format: str | None = None, *, direction: Direction | None = None
) -> Problem:
    """The problem in an instance file, plain or compressed with gzip, bzip2 or xz.

    `format` is "cnf", "wcnf", "qubo", "maxcut", "ising" or "knapsack", and may be left out for
    the first two. A "qubo" needs `direction`; the others have their own. A faulty file raises a
    ValueError that names the line and the cause.
    """
    if format is not None:
        check_choice("format", format, READERS)
    if direction is not None:
        check_choice("direction", direction, ["minimize", "maximize"])
    elif format == "qubo":
        raise ValueError(
            "a QUBO file does not say its direction: Biq Mac's are minimized, OR-Library's and "
            "MQLib's maximized. Give direction (--minimize or --maximize)"
        )
    with open_text(path) as text:
        problem = READERS[format or _stated_format(text)](text)
    if direction is None or direction == problem.direction:
        return problem
    if format != "qubo":
        raise ValueError(f"{text.path} has its own direction: {problem.direction}")
    return replace(problem, direction=direction)
