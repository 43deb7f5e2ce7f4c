"""Writing a file so that a failure leaves the old one whole."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path`, in one step, if the block ends without error.

    A symbolic link is followed, and the old file's mode is kept. A device, a pipe or one of this
    process's streams cannot be replaced, so it is written to. An `OSError` names `path`.
    """
    try:
        if os.path.abspath(path).startswith(_STREAMS) or (
            os.path.exists(path) and not os.path.isfile(path)
        ):
            with _stream(path) as file:
                yield file
        else:
            with _draft_of(Path(os.path.realpath(path))) as file:
                yield file
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def replace_text(path: str | os.PathLike[str], text: str) -> None:
    """Replaces the file by this text, in UTF-8 and with its line ends as they are."""
    with replacing(path) as file:
        file.write(text.encode())


def _stream(path: str | os.PathLike[str]) -> IO[bytes]:
    sys.stdout.flush()  # what was printed earlier comes first
    number = {"/dev/stdout": 1, "/dev/stderr": 2}.get(os.path.abspath(path))
    # Opened again by name, a redirected stream would get a second position in its file.
    return open(path, "ab") if number is None else open(number, "wb", closefd=False)


@contextmanager
def _draft_of(target: Path) -> Iterator[IO[bytes]]:
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                os.close(os.open(target, os.O_WRONLY))  # a read-only file is refused
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
