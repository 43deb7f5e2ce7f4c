"""A plain or compressed text file, read in blocks of whole lines and within the size limits."""

import bz2
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, TypeAlias

from bism._ext.problems.tokens import count_lines

FilePath: TypeAlias = str | os.PathLike[str]

MAX_CHARACTERS = 500_000_000
MAX_LINES = 20_000_000
MAX_LINE_LENGTH = 30_000_000
BLOCK_SIZE = 1 << 18

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"]\x00\x00": lzma.open,
    b"BZh": bz2.open,
}


def shown(text: str | bytes) -> str:
    """A piece of a file, short enough for a one-line message."""
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return repr(text if len(text) <= 40 else text[:40] + "...")


class Text:
    """Iterating gives the blocks not yet read. Each ends with a newline."""

    def __init__(self, path: FilePath, stream: IO[str]) -> None:
        self.path = os.fspath(path)
        self.name = os.path.basename(self.path)
        self.line = 1  # the number of the first line of the block last given out
        self._stream = stream
        self._next_line = 1
        self._characters = 0
        self._returned = ""

    @property
    def last_line(self) -> int:
        return self._next_line - 1

    def error(self, line: int, cause: str) -> ValueError:
        return ValueError(f"{self.path}, line {max(line, 1)}: {cause}")

    def put_back(self, lines: str) -> None:
        """Makes the last lines that were read the next block."""
        self._returned = lines
        self._next_line -= lines.count("\n")

    def __iter__(self) -> Iterator[str]:
        while block := self._returned or self._read():
            self._returned = ""
            self.line = self._next_line
            self._next_line += count_lines(block.encode())
            if self._next_line > MAX_LINES + 1:
                raise self.error(MAX_LINES + 1, f"more than the limit of {MAX_LINES:,} lines")
            yield block

    def _read(self) -> str:
        try:
            block = self._stream.read(BLOCK_SIZE)
            rest = self._stream.readline(MAX_LINE_LENGTH) if "\0" not in block else ""
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise self.error(self._next_line, f"cut off or damaged from here on: {error}") from None
        block += rest
        self._characters += len(block)
        if (position := block.find("\0")) >= 0:
            cause = "not UTF-8 text, nor such text compressed with gzip, bzip2 or xz"
        elif len(rest) == MAX_LINE_LENGTH:
            cause = f"longer than the limit of {MAX_LINE_LENGTH:,} characters a line"
        elif self._characters > MAX_CHARACTERS:
            cause = f"more than the limit of {MAX_CHARACTERS:,} characters"
        else:
            return block + "\n" if block and not block.endswith("\n") else block
        raise self.error(self._next_line + block.count("\n", 0, position), cause)


@contextmanager
def open_text(path: FilePath) -> Iterator[Text]:
    with open(os.fspath(path), "rb") as file:
        start, content = file.peek(8), file
        for magic, decompress in _DECOMPRESSORS.items():
            if start.startswith(magic):
                content = decompress(file)
        with io.TextIOWrapper(content, encoding="utf-8-sig", errors="replace") as stream:
            yield Text(path, stream)
