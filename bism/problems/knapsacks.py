"""Knapsack files: one knapsack as rows of numbers, or several in Zitzler and Thiele's layout."""

import re

import numpy as np

from bism.checks import MAX_BITS
from bism.problem import Direction, Problem
from bism.problems.instances import knapsacks
from bism.problems.scanning import Header, read_body, read_header
from bism.problems.text import Text

MAX_ITEMS = 5_000_000  # items times knapsacks

# Labels read as numbers too large for a file to hold.
_LABELS = ["knapsack", "capacity", "item", "weight", "profit"]
_CODES = 1e200 * np.arange(1, len(_LABELS) + 1)
_PUNCTUATION = str.maketrans(":=", "  ")


def read_knapsack(text: Text) -> Problem:
    expected = "the number of items and the capacity"
    header = read_header(text, expected)
    if len(header.words) > 2:
        raise header.unexpected(expected)
    n_bits = header.count(0, "the number of items", 1, MAX_BITS)
    if len(header.words) == 1:
        header = read_header(text, "the capacity")
        if len(header.words) > 1:
            raise header.unexpected("the capacity")
    capacity = header.number(-1, "the capacity")
    if capacity < 0:
        raise header.error("the capacity is negative")
    body = read_body(text, 3 * n_bits)
    items = body.rows(n_bits, "profit weight", "items")
    if items[:, 1].min() < 0:
        body.refuse((items < 0) & [False, True], "weight {} is negative")
    function = knapsacks(items.T[:1], items.T[1:], np.array([capacity]))
    solution, target = body.values[items.size :], None
    if not np.isin(solution, [0, 1]).all():
        body.refuse_more(items.size, n_bits, "items")
    if solution.size:
        if solution.size != n_bits:
            raise body.error(items.size, f"the solution after the items must have {n_bits} bits")
        profit, room = function(solution)
        target = float(profit) if room[0] >= 0 else None
    return Problem(function, n_bits, "maximize", target=target, name=text.name)


def _title_sizes(title: Header) -> tuple[int, int]:
    pattern = r"\b([0-9]+) knapsacks?\W+([0-9]+) items?"
    found = re.search(pattern, " ".join(title.words)[:2000], re.IGNORECASE)
    if not found:
        raise title.unexpected("a title with '(M knapsacks, N items)'")
    sizes = Header(title.text, title.line, list(found.groups()))
    n_bits = sizes.count(1, "the number of items", 1, MAX_BITS)
    return sizes.count(0, "the number of knapsacks", 1, MAX_ITEMS // n_bits), n_bits


def read_mo_knapsack(text: Text) -> Problem:
    count, n_bits = _title_sizes(read_header(text, "its title"))
    length = 4 + 6 * n_bits  # each label is followed by its number
    body = read_body(
        text,
        count * length,
        prepare=lambda block: block.translate(_PUNCTUATION),
        comments="#",
        words={label.encode(): code for label, code in zip(_LABELS, _CODES, strict=True)},
    )
    values = body.values[: count * length]
    place = np.arange((len(values) + 1) // 2) % (length // 2)
    labels = np.where(place < 2, place, 2 + (place - 2) % 3)
    wrong = values >= _CODES[0]
    wrong[::2] = values[::2] != _CODES[labels]
    if wrong.any():
        index = int(wrong.argmax())
        label = _LABELS[labels[index // 2]]
        if index % 2:
            raise body.error(index - 1, f"{label!r} lacks its number")
        raise body.error(index, f"expected {label!r}; the title gives {n_bits} items a knapsack")
    if len(values) < count * length:
        raise body.too_few(len(values) // length, count, "whole knapsacks")
    body.refuse_more(len(values), count, "knapsacks or their items")
    body.refuse(values < 0, "{} is negative")
    table = values.reshape(count, length)
    function = knapsacks(table[:, 9::6], table[:, 7::6], table[:, 3])
    direction: Direction = "maximize"
    return Problem(function, n_bits, (direction,) * count, name=text.name)
