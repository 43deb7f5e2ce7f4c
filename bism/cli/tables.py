"""Evaluations as CSV files that come back the same from a spreadsheet."""

import csv
import io
import itertools
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bism.engine.frames import fixed_names
from bism.files import replace_text
from bism.problems.text import open_text
from bism.spaces import Space
from bism.spaces.descriptions import label, plain
from bism.spaces.domains import parsed
from bism.spaces.fields import Field

DELIMITERS = ",;\t|"
TITLE_ROWS = 50  # the header must lie within these
MOST_OBJECTIVES = 255

# What a spreadsheet might run as a formula, or turn into a number, a bool or a date.
_ACTIVE = re.compile(
    r"[\W\d]|(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d", re.I
)
_DECIMAL_COMMA = re.compile(r"\W?[\d.]+,\d+(e[+-]?\d+)?\s*", re.I)

Row = tuple[int, list[str]]  # its line, and its cells
Cells = list[tuple[int, str]]  # of a column, each with its line


def _guarded(text: str) -> str:
    return "'" + text if _ACTIVE.match(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _ACTIVE.match(cell[1:]) else cell


def _cell(value: Any) -> str:
    value = plain(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return "" if value != value else repr(value)
    return _guarded(label(value))


def write_table(path: str, columns: Mapping[Any, NDArray[Any]]) -> None:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(_cell, columns))
    writer.writerows(zip(*map(_cells, columns.values()), strict=True))
    text = buffer.getvalue()
    replace_text(path, text if text.isascii() else "\ufeff" + text)  # or Excel guesses wrong


def _cells(column: NDArray[Any]) -> list[str]:
    if column.dtype == object:
        return list(map(_cell, column))
    distinct, places = np.unique(column, return_inverse=True)
    return np.array(list(map(_cell, distinct)), object)[places].tolist()  # type: ignore[no-any-return]


def read_columns(path: str, space: Space) -> dict[Any, NDArray[Any]]:
    """The columns of the variables and those of the values, as `known` takes them.

    A faulty file raises a ValueError that names the line and the cause.
    """
    with open_text(path) as text:
        content = "".join(text)
    names = list(map(str, space.column_names))
    fixed = {*fixed_names(space, 1), *fixed_names(space, MOST_OBJECTIVES)}
    try:
        delimiter, header, places, rows = _split(content, names, fixed)
        body = [row for row in rows if row[1] != header]  # tables may have been joined
        needed = max(places.values()) + 1
        for line, cells in body:
            if len(cells) < needed or any(map(str.strip, cells[len(header) :])):
                raise ValueError(f"line {line}: {len(cells)} cells under {len(header)} names")
        texts = {name: [(line, cells[at]) for line, cells in body] for name, at in places.items()}
        every_cell = (text for column in texts.values() for _, text in column)
        comma = delimiter == ";" and any(map(_DECIMAL_COMMA.fullmatch, every_cell))
        columns: dict[Any, NDArray[Any]] = {}
        for field in space.fields:
            for cell, name in enumerate(field.names):
                columns[name] = _variable(field, cell, texts[str(name)], comma)
        for name in fixed & places.keys():
            columns[name] = _numbers(name, texts[name], comma)
        space.encode_columns(columns, "a row")
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None
    return columns


def _rows(content: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))


def _split(
    content: str, names: list[str], fixed: set[str]
) -> tuple[str, list[str], dict[str, int], Iterator[Row]]:
    """The header is the first row that, under some delimiter, names every variable."""
    missing = names
    for delimiter in DELIMITERS:
        rows = _rows(content, delimiter)
        for line, header in itertools.islice(rows, TITLE_ROWS):
            found = _matched(header, [*names, *sorted(fixed)])
            lacking = [name for name in names if name not in found]
            if not lacking:
                if twice := [name for name, places in found.items() if len(places) > 1]:
                    raise ValueError(f"line {line}: two columns are called {twice[0]!r}")
                return delimiter, header, {name: at for name, (at,) in found.items()}, rows
            missing = min(missing, lacking, key=len)
    hint = "; save the file as CSV UTF-8" if "\N{REPLACEMENT CHARACTER}" in content else ""
    raise ValueError(f"no row of names has a column for the variable {missing[0]!r}{hint}")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _spellings(texts: Iterable[str]) -> dict[str, str]:
    """Texts by their folded forms, but for those that differ in nothing else."""
    alike: dict[str, list[str]] = {}
    for text in texts:
        alike.setdefault(_folded(text), []).append(text)
    return {folded: same[0] for folded, same in alike.items() if len(same) == 1}


def _matched(header: list[str], names: list[str]) -> Mapping[str, list[int]]:
    exact, spellings = set(names), _spellings(names)
    found: dict[str, list[int]] = {}
    for place, cell in enumerate(map(_unguarded, header)):
        if (name := cell if cell in exact else spellings.get(_folded(cell))) is not None:
            found.setdefault(name, []).append(place)
    return found


def _number(text: str, decimal_comma: bool) -> Any:
    """Or else a text. Beside decimal commas a point parts thousands, so it is not read."""
    swaps = {ord(","): ".", ord("."): ","} if decimal_comma else {}
    return parsed(_folded(text).replace("\N{MINUS SIGN}", "-").translate(swaps))


def _variable(field: Field, cell: int, texts: Cells, decimal_comma: bool) -> NDArray[Any]:
    domain, values = field.domain_of(cell), {}
    listed = domain.stored if isinstance(domain.stored, list) else []
    spellings = _spellings(value for value in listed if isinstance(value, str))
    for line, text in texts:
        if text not in values:
            bare, number = _unguarded(text), _number(text, decimal_comma)
            readings = (
                [] if isinstance(number, str) else [number]
            )  # first, so 1 is not the text "1"
            readings += [bare, text, spellings.get(_folded(bare), text)]
            known = (value for value in readings if domain.index(value, True) is not None)
            values[text] = domain.values[field.index(next(known, text), cell, f"line {line}", True)]
    return np.fromiter((values[text] for _, text in texts), object, len(texts))


def _numbers(name: str, texts: Cells, decimal_comma: bool) -> NDArray[np.float64]:
    """Of a column of values, or of true and false."""
    is_value = name.startswith("value")
    numbers = []
    for line, text in texts:
        number = math.nan if is_value and not text.strip() else _number(text, decimal_comma)
        if isinstance(number, str) or not (is_value or number in (0, 1)):
            wanted = "a plain number, or nothing" if is_value else "true or false"
            raise ValueError(f"line {line}: {name} must be {wanted}, not {text!r:.60}")
        numbers.append(float(str(number)) if type(number) is int else number)
    return np.array(numbers, np.float64)
