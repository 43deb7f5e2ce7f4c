"""Tables of 0s and 1s: delimited text as spreadsheets save it, lines such as 010110, and .npy."""

import csv
import io
import itertools
import os
import re
import tokenize
import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bism._ext.problems.tokens import BadText, read_cells
from bism.checks import MAX_BITS
from bism.problems.text import MAX_CHARACTERS, FilePath, Text, open_text, shown

_DELIMITERS = ["\t", ";", ",", "|", " "]
_SAMPLE_ROWS = 50  # the title and the header must lie within these
_BIT = re.compile(r'[\s"]*+\+?(?:(true)|false|(?:(1)|-?0)(?:[.,]0*+)?(?:e[+-]?0++)?)[\s"]*+', re.I)


class Table(NamedTuple):
    """`names` is None for a file with no header."""

    strings: NDArray[np.bool_]
    names: list[str] | None


class _Row(NamedTuple):
    line: int  # the last one, should a quoted cell span several
    cells: list[str]  # without the empty ones at the end

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def indent(self) -> int:
        return next(column for column, cell in enumerate(self.cells) if cell)

    @property
    def bits(self) -> int:
        """How many cells are bits. Column numbers, which pandas writes as names, are not."""
        cells = [cell for cell in self.cells if cell]
        first = int(cells[0] == "1")
        if len(cells) > 2 and all(cell == str(i) for i, cell in enumerate(cells, first)):
            return 0
        return sum(n for cell, n in Counter(cells).items() if _bit_of(cell) is not None)


class _Layout(NamedTuple):
    delimiter: str  # empty for lines such as 010110
    skipped_lines: int
    left: int  # columns before the first bit
    width: int
    names: list[str] | None


def _bit_of(cell: str) -> bool | None:
    found = _BIT.fullmatch(cell)
    return any(found.groups()) if found else None


def _error(path: str, row: int, column: int, cause: str) -> ValueError:
    return ValueError(f"{path}, row {row}, column {column + 1}: {cause}")


def _choose_delimiter(lines: list[str]) -> str:
    """The one under which the first lines hold the most bits."""
    starts = [line[:400].strip('" \t') for line in lines]
    scores = {
        delimiter: sum(
            _bit_of(cell) is not None for line in starts for cell in line.split(delimiter)
        )
        for delimiter in _DELIMITERS
    }
    scores[""] = sum(len(line) for line in starts if re.fullmatch(r"[01][^\s;,|.]*", line))
    return max(scores, key=lambda d: (scores[d], bool(d) and d in starts[-1]))


def _commonest(widths: list[int]) -> int:
    return Counter(widths).most_common(1)[0][0]


def _undelimited_layout(lines: list[tuple[int, str]]) -> _Layout:
    bare = [(number, line.strip('" \t')) for number, line in lines]
    data = [(n, line) for n, line in bare if 2 * (line.count("0") + line.count("1")) >= len(line)]
    data = data or bare
    width = _commonest([len(line) for _, line in data])
    above = [line for number, line in bare if number < data[0][0]]
    names = re.split(r"[\s,;]+", above[-1].lstrip("# ")) if above else []
    return _Layout("", data[0][0] - 1, 0, width, names if len(names) == width else None)


def _sample_rows(text: Text, head: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(head), delimiter=delimiter, skipinitialspace=True)
    rows: list[_Row] = []
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if len(cells) > MAX_BITS + 1:
                raise text.error(reader.line_num, f"more than the limit of {MAX_BITS:,} columns")
            if cells and (cells[0] == "#" or cells[0].startswith("# ")):  # as numpy writes headers
                cells[:1] = [cells[0][2:]] if cells[0][2:] else []
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(_Row(reader.line_num, cells))
            if len(rows) == _SAMPLE_ROWS:
                break
    except csv.Error as error:
        raise text.error(reader.line_num, str(error)) from None
    return rows


def _delimited_layout(text: Text, rows: list[_Row], delimiter: str) -> _Layout:
    """The header is the first full row of names above the data. Rows above it are titles."""
    first = next((i for i, row in enumerate(rows) if 2 * row.bits > row.filled), len(rows))
    data = rows[first:] or rows[-1:]
    right = _commonest([len(row.cells) for row in data])
    left = min(row.indent for row in data)
    if first and rows[first - 1].filled > 1 and delimiter != " ":  # a name makes a column
        left, right = min(left, rows[first - 1].indent), max(right, len(rows[first - 1].cells))
    for row in rows[:first] if right - left > 1 else rows[:first][-1:]:
        # An unnamed first column holds row labels, as pandas and R write them.
        start = left + (row.indent > left and right - left > 1)
        if not row.bits and len(row.cells) == right and all(row.cells[start:]):
            return _Layout(delimiter, row.line, start, right - start, _names(text, row, start))
    titles = list(itertools.takewhile(lambda row: not row.bits, rows[:first]))
    if titles and titles[-1].filled > 1 and delimiter != " ":
        column = left + [*titles[-1].cells[left:right], ""].index("")
        cause = f"the header has {titles[-1].filled} names for {right - left} columns"
        raise _error(text.path, titles[-1].line, column, cause)
    return _Layout(delimiter, titles[-1].line if titles else 0, left, right - left, None)


def _names(text: Text, header: _Row, left: int) -> list[str]:
    seen = set()
    for column, name in enumerate(header.cells[left:], left):
        if "\N{REPLACEMENT CHARACTER}" in name:
            raise _error(text.path, header.line, column, "not UTF-8; save the file as CSV UTF-8")
        if name in seen:
            raise _error(text.path, header.line, column, f"a second column named {shown(name)}")
        seen.add(name)
    return header.cells[left:]


def _find_layout(text: Text) -> _Layout:
    """Reads the start of the file, and leaves `text` at the first row of data."""
    head = "".join(itertools.islice(text, 2))
    numbered = ((n, line[:-1]) for n, line in enumerate(io.StringIO(head), 1))
    filled = ((n, line) for n, line in numbered if line.strip('" \t;,|'))
    lines = list(itertools.islice(filled, _SAMPLE_ROWS))
    if not lines:
        raise text.error(1, "the file has no rows of 0s and 1s")
    if not (delimiter := _choose_delimiter([line for _, line in lines])):
        layout = _undelimited_layout(lines)
    elif rows := _sample_rows(text, head, delimiter):
        layout = _delimited_layout(text, rows, delimiter)
    else:
        raise text.error(1, "the file has no rows of 0s and 1s")
    if layout.width > MAX_BITS:
        raise text.error(layout.skipped_lines + 1, f"more than the limit of {MAX_BITS:,} columns")
    text.put_back(head.split("\n", layout.skipped_lines)[-1])
    return layout


def _read_text(text: Text) -> Table:
    delimiter, _, left, width, names = _find_layout(text)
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
