"""An instance file as header lines and then numbers, with errors that name the line."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bism._ext.problems.tokens import BadText, read_numbers
from bism.problems.text import Text, shown
from bism.strings import Floats

MAX_TERMS = 10_000_000  # clauses, edges or entries
MAX_NUMBERS = 40_000_000
COMMENTS = "cC#%"

_FIRST_LINE = re.compile(rf"(?:[\x01-\t\x0b- ]*+(?:[{COMMENTS}].*+)?\n)*+(.+\n)")


@dataclass(frozen=True)
class Header:
    text: Text
    line: int
    words: list[str]

    def error(self, cause: str) -> ValueError:
        return self.text.error(self.line, cause)

    def unexpected(self, expected: str) -> ValueError:
        return self.error(f"expected {expected}, but found {shown(' '.join(self.words))}")

    def count(self, index: int, what: str, low: int, high: int) -> int:
        word = self.words[index]
        if not re.fullmatch(r"\+?[0-9]{1,1000}(\.0*)?", word):
            raise self.error(f"{what} must be a whole number, not {shown(word)}")
        number = int(word.partition(".")[0])
        if number < low:
            raise self.error(f"{what} must be at least {low}, not {number}")
        if number > high:
            raise self.error(f"{what}, {shown(word)}, is above the limit of {high:,}")
        return number

    def number(self, index: int, what: str) -> float:
        try:
            return float(read_numbers(f"{self.words[index]}\n".encode(), b"", {}, 0)[0].item())
        except (BadText, ValueError):
            raise self.error(f"{what} must be a number, not {shown(self.words[index])}") from None


def read_header(text: Text, expected: str, *, consume: bool = True) -> Header:
    """The first words of the next line that is neither blank nor a comment."""
    for block in text:
        if found := _FIRST_LINE.match(block):
            line = text.line + block.count("\n", 0, found.start(1))
            text.put_back(block[found.end() if consume else found.start(1) :])
            return Header(text, line, found[1].split(maxsplit=8) or [found[1]])
    raise text.error(text.last_line, f"the file ends before {expected}")


@dataclass(frozen=True)
class Numbers:
    """`line_ends[i]` counts the values up to the end of line `first_line + i`."""

    text: Text
    first_line: int
    values: Floats
    line_ends: NDArray[np.intc]

    def error(self, index: int, cause: str) -> ValueError:
        """An error on the line of the value at `index`, or of the last value if there are fewer."""
        line = np.searchsorted(self.line_ends, min(index, len(self.values) - 1), side="right")
        return self.text.error(min(self.first_line + int(line), self.text.last_line), cause)

    def refuse(self, wrong: NDArray[np.bool_], cause: str) -> None:
        """Raises at the first value that the flattened `wrong` marks. `{}` stands for the value."""
        if wrong.any():
            index = int(wrong.argmax())
            raise self.error(index, cause.format(f"{self.values[index]:.15g}"))

    def rows(self, count: int, layout: str, what: str) -> Floats:
        """The first `count` lines, each of which must hold the numbers that `layout` names."""
        width = len(layout.split())
        lengths = np.diff(self.line_ends, prepend=np.intc(0))
        lengths = lengths[lengths > 0][:count]
        if (wrong := np.flatnonzero(lengths != width)).size:
            cause = f"expected the {width} numbers {layout!r}, but found {lengths[wrong[0]]}"
            raise self.error(wrong[0] * width, cause)
        if len(lengths) < count:
            raise self.too_few(len(lengths), count, what)
        return self.values[: count * width].reshape(count, width)

    def too_few(self, found: int, count: int, what: str) -> ValueError:
        cause = f"the file ends after {found} of the {count} {what} that its header gives"
        return self.error(len(self.values), cause)

    def refuse_more(self, index: int, count: int, what: str) -> None:
        if len(self.values) > index:
            raise self.error(index, f"more {what} than the {count} that the header gives")


def read_body(
    text: Text,
    most: int,
    *,
    measure: Callable[[Floats], int] = len,
    prepare: Callable[[str], str] = str,
    comments: str = COMMENTS,
    words: dict[bytes, float] | None = None,
    top: int = 0,
    end: str | None = None,
) -> Numbers:
    """The rest of the file, up to a line that starts with `end`.

    Reading stops early once the values `measure` more than `most`, which the caller must refuse.
    """
    first_line = text.last_line + 1
    values, line_ends = [np.empty(0)], [np.empty(0, np.intc)]
    count = 0
    for block in text:
        ended = end and end in block and re.search(rf"^[ \t]*+{end}", block, re.MULTILINE)
        lines = prepare(block[: ended.start()] + "\n" if ended else block)
        try:
            numbers, ends = read_numbers(lines.encode(), comments.encode(), words or {}, top)
        except BadText as error:
            line, _, word = error.args
            cause = f"expected a number between -1e100 and 1e100, but found {shown(word)}"
            raise text.error(text.line + line, cause) from None
        values.append(numbers)
        line_ends.append(ends + np.intc(count))
        count += len(numbers)
        most -= measure(numbers)
        if count > MAX_NUMBERS:
            raise text.error(text.last_line, f"more than the limit of {MAX_NUMBERS:,} numbers")
        if ended or most < 0:
            break
    return Numbers(text, first_line, np.concatenate(values), np.concatenate(line_ends))
