"""What the commands print and write."""

import errno
import json
import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bism.cli.user_code import absolute, is_reference
from bism.engine.saving import strict_json
from bism.extras import needs_extra
from bism.files import replacing

_SOURCES = ("problem", "file", "space", "constraints", "initial", "known", "checkpoint")


def check_outputs(args: Namespace, *names: str) -> None:
    """Refuses before the work what would fail after it, or would overwrite another file of it.

    It makes the paths absolute, since the user's code may change the folder.
    """
    sources = [getattr(args, name, None) for name in _SOURCES] + args.program
    files = [each.rsplit(":", 1)[0] if is_reference(each) else each for each in sources if each]
    taken = {os.path.realpath(os.path.expanduser(file)) for file in files}
    for name in names:
        if (given := getattr(args, name)) is None:
            continue
        setattr(args, name, absolute(given))
        path = Path(getattr(args, name)).resolve()
        if str(path) in taken:
            raise ValueError(f"{given} is named twice, and would be overwritten")
        taken.add(str(path))
        if os.path.exists(given) and not (os.path.isfile(given) or path.is_dir()):
            continue  # a pipe or a device
        if path.is_dir() or not path.parent.is_dir():
            code = errno.EISDIR if path.is_dir() else errno.ENOENT
            raise OSError(code, os.strerror(code), given)
        if not all(os.access(each, os.W_OK) for each in (path, path.parent) if each.exists()):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES), given)
        if name.startswith("plot"):
            _check_picture(given)


def in_turn(*steps: Callable[[], object]) -> None:
    """Takes every step, even after one has failed."""
    with ExitStack() as stack:
        for step in reversed(steps):
            stack.callback(step)


def save_picture(figure: Any, path: str) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())


def _check_picture(path: str) -> None:
    with needs_extra("plot"):
        from matplotlib.backend_bases import FigureCanvasBase
    if Path(path).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"{path}: a picture's name must end in .png, .svg, .pdf or the like")


def say(args: Namespace, text: str) -> None:
    try:
        print(text, file=args.output, flush=True)
    except BrokenPipeError:  # as under `| head`; the files are still to be written
        os.dup2(os.open(os.devnull, os.O_WRONLY), args.output.fileno())


def show(args: Namespace, fields: dict[str, Any], lines: Iterable[str]) -> None:
    """Prints the fields under --json, else the lines. JSON has no infinity, so that is a string."""
    say(args, json.dumps(strict_json(fields)) if args.json else "\n".join(lines))


def bit_string(bits: Any) -> str:
    return "".join("01"[bit] for bit in bits.astype(bool).tolist())


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows with their cells right-aligned."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]
