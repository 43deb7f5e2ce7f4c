"""Tables of 0s and 1s: delimited text as spreadsheets save it, lines such as 010110, and .npy."""

import csv
import io
import os
import re
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import islice, takewhile
from statistics import mode
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bism._ext.problems.tokens import BadText, read_cells
from bism.checks import MAX_BITS
from bism.problems.text import MAX_CHARACTERS, FilePath, Text, open_text, shown

_DELIMITERS = ["\t", ";", ",", "|", " ", ""]
_SAMPLE_ROWS = 50  # the title and the header must lie within these
_SAMPLE_WIDTH = 400  # characters of each, which are enough to tell the delimiter
_BIT = re.compile(r'[\s"]*+\+?(?:(true)|false|(?:(1)|-?0)(?:[.,]0*+)?(?:e[+-]?0++)?)[\s"]*+', re.I)


class Table(NamedTuple):
    """`names` is None for a file with no header."""

    strings: NDArray[np.bool_]
    names: list[str] | None


def _bit_of(cell: str) -> bool | None:
    found = _BIT.fullmatch(cell)
    return any(found.groups()) if found else None


def _error(path: str, row: int, column: int, cause: str) -> ValueError:
    return ValueError(f"{path}, row {row}, column {column + 1}: {cause}")


def _undelimited(line: str) -> list[str]:
    """A line such as 010110 has a cell for each character. Any other is names, or a title."""
    line = line.strip('" \t\n')
    if 2 * sum(map(line.count, "01")) >= len(line):
        return list(line)
    words = re.split(r"[\s,;]+", line.lstrip("# "))
    return words if all(words) and not _count_bits(words) else [line]


def _first_rows(lines: Iterable[str], delimiter: str) -> dict[int, list[str]]:
    """Those that hold anything, by their last line, without the empty cells at their ends."""
    reader = csv.reader(lines, delimiter=delimiter or ",", skipinitialspace=True)
    rows = {}
    for number, cells in enumerate(reader if delimiter else map(_undelimited, lines), 1):
        cells = [cell.strip() for cell in cells]
        if cells and cells[0][:2] in ("#", "# "):  # as numpy writes a header
            cells[:1] = [cells[0][2:]] if cells[0][2:] else []
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows[reader.line_num or number] = cells
        if len(rows) == _SAMPLE_ROWS:
            break
    return rows


def _count_bits(cells: list[str]) -> int:
    """Column numbers, which pandas writes as names, are no bits."""
    cells = list(filter(None, cells))
    if len(cells) > 2 and all(cell == str(i) for i, cell in enumerate(cells, cells[0] == "1")):
        return 0
    return sum(n for cell, n in Counter(cells).items() if _bit_of(cell) is not None)


def _merit(sample: list[str], delimiter: str) -> tuple[int, bool]:
    """csv.Sniffer would be misled by titles and decimal commas, so this counts the bits found."""
    if not delimiter:
        sample = [line for line in sample if re.fullmatch(r'["\s]*[01][^\s;,|.]*\s*', line)]
    rows = [cells for line in sample for cells in _first_rows([line], delimiter).values()]
    return sum(map(_count_bits, rows)), bool(delimiter) and delimiter in "".join(sample[-1:])


def _indent(cells: list[str]) -> int:
    return next(column for column, cell in enumerate(cells) if cell)


def _columns(path: str, rows: dict[int, list[str]], strict: bool) -> tuple[int, int, int, bool]:
    """The last line above the data, the range of the bits' columns, and whether it names them."""
    above = list(takewhile(lambda n: 2 * _count_bits(rows[n]) <= sum(map(bool, rows[n])), rows))
    data = list(rows.values())[min(len(above), len(rows) - 1) :]
    left, right = min(map(_indent, data)), mode(map(len, data))
    if strict and above and sum(map(bool, last := rows[above[-1]])) > 1:  # a name makes a column
        left, right = min(left, _indent(last)), max(right, len(last))
    for line in above if right - left > 1 else above[-1:]:
        # An unnamed first column holds row labels, as pandas and R write them.
        start = left + (_indent(cells := rows[line]) > left and right - left > 1)
        if len(cells) == right and all(cells[start:]) and not _count_bits(cells):
            return line, start, right, True
    titles = [0, *takewhile(lambda line: not _count_bits(rows[line]), above)]
    if strict and (n_names := sum(map(bool, cells := rows.get(titles[-1], [])))) > 1:
        cause = f"the header has {n_names} names for {right - left} columns"
        raise _error(path, titles[-1], left + [*cells[left:right], ""].index(""), cause)
    return titles[-1], left, right, False


def _read_layout(text: Text) -> tuple[str, int, int, list[str] | None]:
    """The delimiter, the bits' columns and their names. It leaves `text` where the data begin."""
    head = "".join(islice(text, 2))
    filled = (line[:_SAMPLE_WIDTH] for line in io.StringIO(head) if line.strip('" \t;,|\n'))
    sample = list(islice(filled, _SAMPLE_ROWS))
    try:
        delimiter = max(_DELIMITERS, key=partial(_merit, sample))
        rows = _first_rows(io.StringIO(head), delimiter)
    except csv.Error as error:
        raise text.error(1, f"one of the first rows is faulty: {error}") from None
    if not rows:
        raise text.error(1, "the file has no rows of 0s and 1s")
    line, left, right, named = _columns(text.path, rows, strict=delimiter not in ("", " "))
    if right - left > MAX_BITS:
        raise text.error(line + 1, f"more than the limit of {MAX_BITS:,} columns")
    names: dict[str, None] = {}
    for column, name in enumerate(rows[line][left:] if named else [], left):
        if "\N{REPLACEMENT CHARACTER}" in name:
            raise _error(text.path, line, column, "not UTF-8; save the file as CSV UTF-8")
        if name in names:
            raise _error(text.path, line, column, f"a second column named {shown(name)}")
        names[name] = None
    text.put_back(head.split("\n", line)[-1])
    return delimiter, left, right - left, list(names) or None


def _read_text(text: Text) -> Table:
    delimiter, left, width, names = _read_layout(text)
    parts = []
    for block in text:
        try:
            bits = read_cells(block.encode(), ord(delimiter or "\0"), left, width, _bit_of)
        except BadText as error:
            line, column, cell = error.args
            if cell is None or column >= left + width:
                ragged = "ends early" if cell is None else "is too long"
                cause = f"the row {ragged}: the table has {left + width} columns"
            elif cell.strip(b'" \t'):
                cause = f"expected 0, 1, TRUE or FALSE, but found {shown(cell)}"
            else:
                cause = "the cell is empty"
            raise _error(text.path, text.line + line, column, cause) from None
        parts.append(np.packbits(bits, axis=1))
    if not sum(map(len, parts)):
        raise text.error(text.last_line, "the file has no rows of 0s and 1s")
    return Table(np.unpackbits(np.concatenate(parts), axis=1, count=width).view(np.bool_), names)


def _read_npy(path: str) -> Table:
    try:  # mapping checks the header against the file's size, and allocates nothing
        with np.errstate(over="raise"), warnings.catch_warnings(action="ignore"):
            values = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, ArithmeticError, SyntaxError, tokenize.TokenError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise ValueError(f"{path}: cut off, or no .npy file of numbers: {cause}") from None
    if values.dtype.kind not in "biuf" or values.ndim != 2 or not values.size:
        found = f"{values.dtype} of shape {values.shape}"
        raise ValueError(f"{path}: expected rows and columns of 0s and 1s, but found {found}")
    if values.shape[1] > MAX_BITS or values.size > MAX_CHARACTERS:
        limits = f"{MAX_BITS:,} columns or {MAX_CHARACTERS:,} cells"
        raise ValueError(f"{path}: more than the limit of {limits}")
    strings = np.asarray(values != 0)
    if (wrong := strings != values).any():
        row, column = divmod(int(wrong.argmax()), values.shape[1])
        raise _error(path, row + 1, column, f"expected 0 or 1, but found {values[row, column]}")
    return Table(strings, None)


def read_table(path: FilePath) -> Table:
    """The strings in a file, one to a row, and the names of their columns.

    A faulty file raises a ValueError that names the row, the column and the cause.
    """
    if os.fspath(path).lower().endswith(".npy"):
        return _read_npy(os.fspath(path))
    with open_text(path) as text:
        return _read_text(text)
