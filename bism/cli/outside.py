"""An outside program as the function to optimize."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import numpy as np

from bism.cli.program import ProgramError
from bism.spaces import Space
from bism.spaces.descriptions import label, plain

SCRATCH = "scratch"
TAIL_BYTES = 1 << 16  # of the output; enough for a line of the most objectives
SHOWN_CHARACTERS = 600  # of the standard error

_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|\{")


class Outside:
    """Runs `template` for a point. `n_objectives` is None where it is any number above 1."""

    def __init__(self, template: Sequence[str], space: Space, n_objectives: int | None) -> None:
        self.template, self.n_objectives, self.folder = template, n_objectives, os.getcwd()
        self.names = [field.name for field in space.fields]
        if not space.is_named:
            raise ValueError("a program needs a space of named variables")
        self.used = {name for word in template for name in self._placeholders(word)}
        self.uses_scratch = SCRATCH in self.used - set(self.names)
        self.scratch_root: str | None = None
        if not _BRACES.search(template[0]) and not shutil.which(template[0]):
            raise ValueError(f"{template[0]}: {_why_not_runnable(template[0])}")

    def _placeholders(self, word: str) -> list[str]:
        found = [match for match in _BRACES.finditer(word) if match[0] not in ("{{", "}}")]
        for match in found:
            if match[1] not in (*self.names, SCRATCH):
                raise ValueError(
                    f"the argument {word!r:.80} has {match[0]:.40}, which names no variable of "
                    "the space; write {{ and }} for plain braces"
                )
        return [match[1] for match in found]

    @contextmanager
    def tidying(self) -> Iterator[None]:
        """Afterwards removes the scratch folders that killed workers have left."""
        with ExitStack() as stack:
            if self.uses_scratch:
                self.scratch_root = stack.enter_context(_folder(None))
            yield

    def arguments(self, point: dict[str, Any], scratch: str) -> list[str]:
        values = {SCRATCH: scratch} | point

        def fill(match: re.Match[str]) -> str:
            return match[0][0] if match[1] is None else ",".join(words(values[match[1]]))

        arguments = []
        for word in self.template:
            if (whole := _BRACES.fullmatch(word)) and whole[1] is not None:
                arguments += words(values[whole[1]])
            elif (filled := _BRACES.sub(fill, word)) or not word:
                arguments.append(filled)
        return arguments

    def lines(self, points: Sequence[dict[str, Any]]) -> list[str]:
        """To paste once the run is over, so they get a scratch folder that stays."""
        scratch = tempfile.mkdtemp(prefix="bism-") if self.uses_scratch else ""
        return [self._pastable(point, scratch) for point in points]

    def _pastable(self, point: dict[str, Any], scratch: str) -> str:
        """A line for a shell. It feeds the point in if the arguments do not hold all of it."""
        line = shlex.join(self.arguments(point, scratch))
        if self.used.issuperset(self.names):
            return line
        return f"printf '%s\\n' {shlex.quote(as_json(point))} | {line}"

    def __call__(self, point: dict[str, Any]) -> list[float]:
        with ExitStack() as stack:
            scratch = stack.enter_context(_folder(self.scratch_root)) if self.uses_scratch else ""
            # Unlike pipes, files take any amount, and a child that lingers cannot hold them up.
            given, out, err = (stack.enter_context(tempfile.TemporaryFile("a+b")) for _ in range(3))
            given.write(as_json(point).encode() + b"\n")
            given.seek(0)
            arguments = self.arguments(point, scratch)
            try:
                code = subprocess.call(
                    arguments, stdin=given, stdout=out, stderr=err, cwd=self.folder
                )
                if code:
                    how = f"exited with status {code}" if code > 0 else f"died of signal {-code}"
                    raise ValueError(how)
                return read_values(last_output(out), self.n_objectives)
            except OSError as error:
                cause = f"could not be started: {error.strerror}; does it begin with a #! line?"
            except ValueError as error:
                cause = str(error)
            lines = last_output(err)[-SHOWN_CHARACTERS:].splitlines()
            said = [printable(line.strip()) for line in lines if line.strip()]
            raise ProgramError(f"`{self._pastable(point, scratch)}` {cause}", said)


def _folder(parent: str | None) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="bism-", dir=parent, ignore_cleanup_errors=True)


def _why_not_runnable(name: str) -> str:
    if not os.path.isfile(name):
        return "no such program"
    if os.access(name, os.X_OK):
        return f"to run a program in this folder, write ./{name}"
    return "not executable; use chmod +x, or put its interpreter first"


def words(value: Any) -> list[str]:
    """A value as arguments. Empty ones are dropped."""
    if isinstance(value, list | tuple | np.ndarray):
        return [word for item in value for word in words(item)]
    value = plain(value)
    text = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
    return [text] if text else []


def as_json(point: Any) -> str:
    def convert(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else label(value)

    return json.dumps(point, default=convert, ensure_ascii=False)


def last_output(file: IO[bytes]) -> str:
    """The end of what was written, without the blanks after it. A cut start is marked."""
    end, data = file.seek(0, os.SEEK_END), b""
    while end and len(data) < TAIL_BYTES:
        start = file.seek(max(0, end - TAIL_BYTES))
        end, data = start, (file.read(end - start) + data).rstrip()
    return "..." * bool(end) + data.decode("utf-8-sig", "replace")


def printable(text: str) -> str:
    """On one line, and with nothing that would act on a terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def read_values(output: str, n_objectives: int | None) -> list[float]:
    """The numbers on the last line that is not blank, parted by commas or else by blanks."""
    line = "".join(output.strip().splitlines()[-1:]).strip()
    if not line:
        raise ValueError("printed no number")
    bare = line[1:-1] if line[0] + line[-1] in ("[]", "()") else line
    try:
        values = [float(word) for word in bare.split("," if "," in bare else None)]
    except ValueError:
        raise ValueError(f"printed no number alone on its last line, but {line!r:.100}") from None
    failed = len(values) == 1 and np.isnan(values[0])
    if not failed and (len(values) != n_objectives if n_objectives else len(values) < 2):
        wanted = {1: "one number", None: "a number for each of two or more objectives"}
        raise ValueError(
            f"must print {wanted.get(n_objectives, f'{n_objectives} numbers')} on its last line, "
            f"not {line!r:.100}"
        )
    return values
