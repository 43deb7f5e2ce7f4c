"""A checkpoint's SQLite file: its format, its lock, reading and writing.

It uses SQLite's rollback journal, so the file is whole after each commit and needs no shared
memory. A reader can block a commit. The rows then wait in a file beside it, not in memory.
"""

import errno
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from bism._ext.engine.unsaved import Event
from bism.engine.spare import Spare

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"BISM")
N_FIXED_COLUMNS = 4
READER_WAIT_MS = 250  # for a reader to finish, before rows are put aside
OPENING_WAIT_SECONDS = 5

# What each format adds to the one before.
_SCHEMAS = (
    f"""PRAGMA application_id = {APPLICATION_ID};
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE evaluations (
        id INTEGER PRIMARY KEY, stage INTEGER NOT NULL, proposal INTEGER NOT NULL, x BLOB NOT NULL
    );""",
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY, stage INTEGER NOT NULL, after INTEGER NOT NULL,
        moment INTEGER NOT NULL, kind TEXT NOT NULL, number INTEGER, x BLOB, answer TEXT, cause TEXT
    );""",
)
# A row that is there already is left alone. One that differs is another writer's, and fails.
_NEW_EVALUATION = "ON CONFLICT (id) DO UPDATE SET x = NULL WHERE x != excluded.x"
_NEW_EVENT = (
    "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE "
    "SET kind = NULL WHERE (kind, moment, x) IS NOT (excluded.kind, excluded.moment, excluded.x)"
)


class Journal:
    """Opened for the length of a `with`. It changes no row before `begin`."""

    _db: sqlite3.Connection

    def __init__(self, path: str, *, locking: bool = True) -> None:
        self.name = f"checkpoint {path!r}"
        self.settings: dict[str, Any] = {}
        self.version = self.n_objectives = 0
        self.columns: list[str] = []  # of the outputs
        self._path, self._aside = Path(path), Path(f"{path}-waiting")
        self._syncing, self._blocked = True, False
        self._spare = Spare(self._path)
        with ExitStack() as self._stack, self.explaining():
            if locking:
                self._stack.enter_context(self._locked())
                self._spare.restore()
            if self._path.exists():
                self._open()
            elif not locking:
                raise FileNotFoundError(errno.ENOENT, f"{self.name} has been moved or deleted")
            self._blocked = self.version > 1 and self._aside.exists()
            if self._blocked and locking:
                self._take_in(self._put_aside())
            if locking:
                self._stack.callback(self._spare.discard)
            self._stack = self._stack.pop_all()

    def close(self) -> None:
        with self._stack, suppress(sqlite3.OperationalError):  # the next opening tries again
            if self._blocked:
                self._take_in(self._put_aside())

    def begin(self, settings: dict[str, Any]) -> None:
        """Makes the file or brings it to this format, and records the run's settings."""
        if not self.version:
            self._aside.unlink(missing_ok=True)  # of a checkpoint that was deleted
            self._connect()
            self._db.execute("PRAGMA page_size = 1024")  # a commit writes each page twice
        if self.version < FORMAT_VERSION or settings != self.settings:
            with self._db:
                self._db.executescript(f"BEGIN EXCLUSIVE; {''.join(_SCHEMAS[self.version :])}")
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                rows = [(name, json.dumps(value)) for name, value in settings.items()]
                self._db.execute("DELETE FROM settings")
                self._db.executemany("INSERT INTO settings VALUES (?, ?)", rows)
        self._inspect()

    def append(
        self, evaluations: list[list[Any]], events: list[Event], n_objectives: int, sync: bool
    ) -> None:
        """Writes all the rows or none. With `sync`, it waits until the disk has them."""
        if sync != self._syncing:
            self._syncing = sync
            self._db.execute(f"PRAGMA synchronous = {'FULL' if self._syncing else 'OFF'}")
        try:
            if self._blocked:
                self._db.execute("BEGIN EXCLUSIVE")  # to fail before the waiting rows are read
                self._db.rollback()
                self._take_in(self._put_aside())
            if not events and len(evaluations) == 1 and len(evaluations[0]) == self._width:
                self._db.execute(self._insert, evaluations[0])
            else:
                with self._transaction():
                    self._write(evaluations, events, n_objectives)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            self._blocked = True
            self._db.execute("PRAGMA busy_timeout = 0")
            line = json.dumps([evaluations, events, n_objectives], default=lambda x: x.hex())
            with self._aside.open("a") as file:
                file.write(f"\n{line}")
        if not sync:
            self._spare.refresh(self._db)

    def query(self, statement: str, *parameters: Any) -> sqlite3.Cursor:
        return self._db.execute(statement, parameters)

    def count(self, table: str) -> int:
        if self.version < (2 if table == "events" else 1):
            return 0
        return self.query(f"SELECT max(id) FROM {table}").fetchone()[0] or 0

    def evaluations(self) -> Iterator[tuple[Any, ...]]:
        return self.query("SELECT * FROM evaluations ORDER BY id") if self.version else iter(())

    def events(self) -> list[Event]:
        rows = self.query("SELECT * FROM events ORDER BY id") if self.version > 1 else ()
        return [Event._make([*row[:-2], json.loads(row[-2]), row[-1]]) for row in rows]

    @classmethod
    def copy_of(cls, path: str) -> "Journal":
        """The file as it is now, in memory, so that a run is held up only for a moment."""
        copy = cls.__new__(cls)
        copy.name, copy._stack, copy._blocked = f"checkpoint {path!r}", ExitStack(), False
        copy._aside = Path(f"{path}-waiting")
        os.stat(path)  # sqlite3 would make a missing file
        waiting = copy._put_aside()
        with ExitStack() as stack, copy.explaining(), closing(sqlite3.connect(path)) as source:
            copy._db = stack.enter_context(closing(sqlite3.connect(":memory:")))
            source.backup(copy._db)
            copy._inspect()
            for rows in waiting:
                copy._write(*rows)
            copy._stack = stack.pop_all()
        return copy

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self.explained(error) from error

    def explained(self, error: sqlite3.DatabaseError) -> Exception:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_CONSTRAINT:
                return ValueError(f"{self.name} is in use by another run or program")
            case sqlite3.SQLITE_NOTADB:
                return ValueError(f"{self.name} exists, and is not a checkpoint")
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
        path = Path(f"{self._path}-lock")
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

    def _connect(self) -> None:
        # During a callback, another thread writes in place of the run's own.
        db = sqlite3.connect(
            self._path, OPENING_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._db = self._stack.enter_context(closing(db))

    def _open(self) -> None:
        if not self._path.is_file():
            raise ValueError(f"{self.name} exists, and is not a checkpoint")
        self._connect()
        # Format 1 may have left a write-ahead log. This mode folds it in with no shared memory.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self._inspect()
        self._db.execute("PRAGMA journal_mode = DELETE")
        self._db.close()
        self._connect()
        self._db.execute(f"PRAGMA busy_timeout = {READER_WAIT_MS}")

    def _inspect(self) -> None:
        (self.version,) = self.query("PRAGMA user_version").fetchone()
        (application,) = self.query("PRAGMA application_id").fetchone()
        if application != APPLICATION_ID and self.query("SELECT * FROM sqlite_master").fetchall():
            raise ValueError(f"{self.name} exists, and is not a checkpoint")
        if self.version > FORMAT_VERSION:
            raise ValueError(f"{self.name} has format {self.version}, which needs a later release")
        stored = self.query("SELECT name, value FROM settings") if self.version else ()
        self.settings = {name: json.loads(value) for name, value in stored}
        if self.version == 1 and self.settings:
            self.settings |= {"space": self.settings["n_bits"], "costly": False}
        self._read_columns()
        self._db.execute(f"PRAGMA busy_timeout = {READER_WAIT_MS}")

    def _read_columns(self) -> None:
        names = [row[1] for row in self.query("PRAGMA table_info(evaluations)")]
        self._width, self.columns = len(names), names[N_FIXED_COLUMNS:]
        self.n_objectives = sum(name.startswith("value_") for name in names)
        places = ", ".join("?" * len(names))
        self._insert = f"INSERT INTO evaluations VALUES ({places}) {_NEW_EVALUATION}"

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN EXCLUSIVE")
        try:
            with self._db:
                yield
        except BaseException:
            self._read_columns()  # new ones are undone too
            raise

    def _write(self, evaluations: list[list[Any]], events: list[Event], n_objectives: int) -> None:
        sizes = [len(row) - N_FIXED_COLUMNS for row in evaluations]
        self._widen(max([0, *sizes, *(len(event.answer or ()) for event in events)]), n_objectives)
        padded = [row + [None] * (self._width - len(row)) for row in evaluations]
        self._db.executemany(self._insert, padded)
        for event in events:
            self._db.execute(_NEW_EVENT, event._replace(answer=json.dumps(event.answer)))
            if event.kind == "retried" and event.answer:
                healed = ", ".join(f"{name} = ?" for name in self.columns[: len(event.answer)])
                update = f"UPDATE evaluations SET {healed} WHERE id = ?"
                self.query(update, *event.answer, event.number)

    def _widen(self, n_outputs: int, n_objectives: int) -> None:
        """The first values show which columns there are."""
        if n_outputs > len(self.columns):
            for i in range(len(self.columns), n_outputs):
                name = (
                    f"value_{i + 1}" if i < n_objectives else f"constraint_{i + 1 - n_objectives}"
                )
                self._db.execute(f"ALTER TABLE evaluations ADD COLUMN {name} REAL")
            self._read_columns()

    def _put_aside(self) -> list[tuple[list[list[Any]], list[Event], int]]:
        """The arguments of each `append` that a reader has blocked."""
        waiting = []
        with suppress(FileNotFoundError):
            for line in self._aside.read_text().split("\n"):
                with suppress(json.JSONDecodeError):  # a kill may have cut it short
                    rows, events, n_objectives = json.loads(line)
                    rows = [[*row[:3], bytes.fromhex(row[3]), *row[4:]] for row in rows]
                    events = [Event(*it) for it in events]
                    events = [it._replace(x=it.x and bytes.fromhex(it.x)) for it in events]
                    waiting.append((rows, events, n_objectives))
        return waiting

    def _take_in(self, waiting: list[tuple[list[list[Any]], list[Event], int]]) -> None:
        self._db.execute(f"PRAGMA busy_timeout = {READER_WAIT_MS}")
        with self._transaction():
            for rows in waiting:
                self._write(*rows)
        self._aside.unlink(missing_ok=True)
        self._blocked = False
