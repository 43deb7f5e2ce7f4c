"""A checkpoint's SQLite file: its format, its lock, reading and writing."""

import errno
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Any

FORMAT_VERSION = 1
APPLICATION_ID = b"BISM"
N_FIXED_COLUMNS = 4
# After an evaluation this slow, waiting for the disk costs little. Other rows go to the operating
# system at once, which is enough for everything but a power cut.
SYNC_AFTER_SECONDS = 0.5

_SCHEMA = f"""
PRAGMA page_size = 1024;
BEGIN;
PRAGMA application_id = {int.from_bytes(APPLICATION_ID)};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE evaluations (
    id INTEGER PRIMARY KEY, stage INTEGER NOT NULL, proposal INTEGER NOT NULL, x BLOB NOT NULL
);
COMMIT;
"""


class Journal:
    """Holds the file's lock until it is closed, and changes nothing in it before `begin`."""

    _db: sqlite3.Connection

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = f"checkpoint {os.fspath(path)!r}"
        self.settings: dict[str, Any] = {}
        self.n_rows = self.n_objectives = self._width = 0
        self._path = Path(path).resolve()
        self._exists = self._writing = self._syncing = False
        self._written_at = perf_counter()
        with ExitStack() as stack, self.explaining():
            stack.enter_context(self._locked())
            if self._path.exists() and self._path.stat().st_size:
                self._inspect(stack)
            self._stack = stack.pop_all()

    def close(self) -> None:
        with self._stack, suppress(sqlite3.OperationalError):  # a reader, or a full disk
            if self._writing:
                self._db.execute("PRAGMA busy_timeout = 0")
                self._db.execute("PRAGMA journal_mode = DELETE")  # one plain file again

    def begin(self, settings: dict[str, Any]) -> None:
        """Opens the file for writing, and records the run's settings."""
        if self._exists:
            self._db.close()
        self._db = self._stack.enter_context(closing(self._connect("rwc")))
        if not self._exists:
            self._db.executescript(_SCHEMA)
        # A write-ahead log makes a commit one append, and lets others read during the run.
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA wal_autocheckpoint = 8192")  # pages; each fold waits for the disk
        self._writing = True
        with self._db:
            self._db.execute("BEGIN")
            rows = [(name, json.dumps(value)) for name, value in settings.items()]
            self._db.execute("DELETE FROM settings")
            self._db.executemany("INSERT INTO settings VALUES (?, ?)", rows)
        self._prepare()

    def append(self, rows: list[list[Any]], n_objectives: int) -> None:
        """Writes all the rows or none. A row that is there already is left alone."""
        now = perf_counter()
        if (now - self._written_at > SYNC_AFTER_SECONDS) != self._syncing:
            self._syncing = not self._syncing
            self._db.execute(f"PRAGMA synchronous = {'FULL' if self._syncing else 'NORMAL'}")
        if len(rows) == 1 and len(rows[0]) == self._width:
            self._cursor.execute(self._insert, rows[0])
        else:
            if (width := max(map(len, rows))) > self._width:
                self._widen(width, n_objectives)
            with self._db:
                self._db.execute("BEGIN")
                padded = [row + [None] * (self._width - len(row)) for row in rows]
                self._cursor.executemany(self._insert, padded)
        self._written_at = perf_counter()

    def stages(self) -> Iterator[tuple[int, int, Iterator[tuple[Any, ...]]]]:
        """Each stage, with the number of its rows and the rows in the order proposed."""
        counts = "SELECT stage, count(*) FROM evaluations GROUP BY stage ORDER BY stage"
        rows = "SELECT * FROM evaluations WHERE stage = ? ORDER BY proposal"
        for stage, count in self._db.execute(counts).fetchall() if self.n_rows else []:
            with closing(self._db.execute(rows, (stage,))) as cursor:
                yield stage, count, cursor

    def samples(self, signs: list[float]) -> list[tuple[Any, ...]]:
        """Up to three rows with different values: the best, an early one and a late one."""
        if not self.n_objectives:
            return []
        names = self._output_names(self._width, self.n_objectives)
        # SQLite limits the depth of an expression, and there may be hundreds of objectives.
        values, constraints = names[: min(self.n_objectives, 32)], names[self.n_objectives :]
        slack = " + ".join(f"min(0, ifnull({name}, 0))" for name in constraints)
        best = [f"{slack} DESC"] if constraints else []
        for name, sign in zip(values, signs * len(values), strict=False):
            best.append(f"{name} {'DESC' if sign > 0 else 'ASC'}")
        rows: list[tuple[Any, ...]] = []
        for order in (", ".join([*best, "proposal"]), "id", "id DESC"):
            new_value = "value_1 NOT NULL" + " AND value_1 != ?" * len(rows)
            rows += self._db.execute(
                f"SELECT * FROM evaluations WHERE {new_value} ORDER BY {order} LIMIT 1",
                [row[N_FIXED_COLUMNS] for row in rows],
            )
        return rows

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self.explained(error) from error

    def explained(self, error: sqlite3.DatabaseError) -> Exception:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY:
                return ValueError(f"{self.name} is in use by another run or program")
            case sqlite3.SQLITE_FULL:
                return OSError(errno.ENOSPC, f"{self.name} cannot be written: the disk is full")
            case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_READONLY:
                return OSError(errno.EIO, f"{self.name} cannot be written: {error}")
            case sqlite3.SQLITE_CANTOPEN:
                return OSError(f"{self.name} cannot be opened: its folder is missing or read-only")
        return ValueError(f"{self.name} is damaged: {error}")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """SQLite's own lock on an empty file beside it, which ends with the process."""
        path = self._beside("lock")
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as lock:
            lock.execute("PRAGMA journal_mode = MEMORY")
            lock.execute("BEGIN EXCLUSIVE")
            try:
                yield
            finally:
                lock.close()
                with suppress(OSError):
                    if not path.stat().st_size:
                        path.unlink()

    def _inspect(self, stack: ExitStack) -> None:
        header = b""
        if self._path.is_file():
            with self._path.open("rb") as file:
                header = file.read(72)
        if not header.startswith(b"SQLite format 3\0") or header[68:] != APPLICATION_ID:
            raise ValueError(f"{self.name} exists, and is not a checkpoint")
        # A writer would fold a killed run's log into the file, even if the run is then refused.
        self._db = self._connect("ro" if self._beside("wal").exists() else "rw")
        stack.enter_context(closing(self._db))
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise ValueError(f"{self.name} has format {version}, which needs a later release")
        if not version:  # killed while it was being made
            self._db.close()
            return
        self._exists = True
        stored = self._db.execute("SELECT name, value FROM settings")
        self.settings = {name: json.loads(value) for name, value in stored}
        (self.n_rows,) = self._db.execute("SELECT count(*) FROM evaluations").fetchone()
        self._prepare()

    def _connect(self, mode: str) -> sqlite3.Connection:
        address = f"{self._path.as_uri()}?mode={mode}"
        # During a callback, another thread writes in place of the run's own.
        return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)

    def _beside(self, suffix: str) -> Path:
        return Path(f"{self._path}-{suffix}")

    def _prepare(self) -> None:
        names = [row[1] for row in self._db.execute("PRAGMA table_info(evaluations)")]
        self._width = len(names)
        self.n_objectives = sum(name.startswith("value_") for name in names)
        self._insert = f"INSERT OR IGNORE INTO evaluations VALUES ({', '.join('?' * len(names))})"
        self._cursor = self._db.cursor()

    def _widen(self, width: int, n_objectives: int) -> None:
        """The first evaluation that does not fail shows which columns there are."""
        self._prepare()
        with self._db:
            self._db.execute("BEGIN")
            for name in self._output_names(width, n_objectives)[self._width - N_FIXED_COLUMNS :]:
                self._db.execute(f"ALTER TABLE evaluations ADD COLUMN {name} REAL")
        self._prepare()

    @staticmethod
    def _output_names(width: int, n_objectives: int) -> list[str]:
        n_constraints = width - N_FIXED_COLUMNS - n_objectives
        return [f"value_{i + 1}" for i in range(n_objectives)] + [
            f"constraint_{i + 1}" for i in range(n_constraints)
        ]
