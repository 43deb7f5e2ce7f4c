"""A spare copy of a checkpoint whose writes do not wait for the disk, against a power cut."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from time import perf_counter

LEAST_SECONDS = 10  # between two copies
RUN_PER_COPY = 500  # seconds of the run for each second of copying


class Spare:
    def __init__(self, checkpoint: Path) -> None:
        self._checkpoint, self._path = checkpoint, Path(f"{checkpoint}-spare")
        self._due = perf_counter() + LEAST_SECONDS

    def restore(self) -> None:
        """Puts the copy in place of a damaged checkpoint."""
        if not self._path.exists():
            return
        if not self._checkpoint.exists():
            self._path.unlink()
        elif not _is_whole(self._checkpoint) and _is_whole(self._path):
            Path(f"{self._checkpoint}-waiting").unlink(missing_ok=True)  # its rows would not follow
            os.replace(self._path, self._checkpoint)

    def refresh(self, source: sqlite3.Connection) -> None:
        """If it is time. SQLite replaces the copy in one step, and waits for the disk."""
        if (start := perf_counter()) >= self._due:
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(self._path)) as copy:
                source.backup(copy)  # the run goes on even if there is no room for it
            end = perf_counter()
            self._due = end + max(LEAST_SECONDS, RUN_PER_COPY * (end - start))

    def discard(self) -> None:
        """Once the disk has the whole checkpoint."""
        with suppress(OSError):
            if self._path.exists():
                with self._checkpoint.open("rb+") as file:
                    os.fsync(file.fileno())
                self._path.unlink()


def _is_whole(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as db:
            if db.execute("PRAGMA quick_check").fetchone() != ("ok",):
                return False
            gaps = "SELECT ifnull(max(id), 0) - count(*) FROM {}"
            tables = ("evaluations", "events")
            return not any(db.execute(gaps.format(table)).fetchone()[0] for table in tables)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise
        return False
