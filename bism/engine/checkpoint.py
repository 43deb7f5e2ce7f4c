"""Keeps a ledger in a journal, and brings a new ledger to where a journal ends."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from time import perf_counter
from typing import Any

import numpy as np

from bism._ext.engine.ledger import Ledger
from bism._ext.engine.replay import Replay
from bism._ext.engine.unsaved import Unsaved
from bism.engine.journal import Journal
from bism.engine.settings import STEERING, Options
from bism.engine.verifying import REGARDLESS, Evaluate, check_function
from bism.problem import same_directions
from bism.spaces import Space

# When values come this far apart, the last two or on average, waiting for the disk costs little.
# Other rows go to the operating system at once, which is enough for everything but a power cut.
SYNC_AFTER_SECONDS = 0.25


class Checkpoint:
    """`method` holds the method's name, and its own settings."""

    def __init__(self, path: str, space: Space, signs: list[float], method: dict[str, Any]) -> None:
        self._path, self._space, self._signs, self._method = path, space, signs, method
        self._journal: Journal | None = None  # while it is held
        self._failed = False
        self._saved_at = self._paid_until = perf_counter()
        self._recorded: dict[str, Any] = {}
        self._must_be_noisy = False

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps other runs from the file. Only `save` works outside this."""
        with closing(Journal(self._path)) as self._journal:
            self._failed = False
            try:
                yield
            finally:
                self._journal = None

    @property
    def _file(self) -> Journal:
        assert self._journal is not None
        return self._journal

    def stored_keywords(self, settings: Options) -> Options:
        """The file's values for the steering keywords that the call leaves open."""
        stored, given = self._file.settings, dict(settings)
        if stored:
            self._check_problem(stored)
        if not isinstance(given["seed"], int):  # a Generator would give another seed each time
            given["seed"] = None
        # A run that noticed noise resumes as it began, also once the user knows.
        self._must_be_noisy = given["noisy"] is True and stored.get("noisy", False) is None
        if self._must_be_noisy and settings["verify_checkpoint"]:
            given["noisy"] = None
        found = {name: stored[name] for name in STEERING if given[name] is None and name in stored}
        if found.get("initial") is not None:
            strings = np.frombuffer(bytearray.fromhex(found["initial"]), np.uint64)
            found["initial"] = strings.reshape(-1, self._space.variables.n_words)
        return found  # type: ignore[return-value]

    def compare(self, settings: Options, verify: bool) -> None:
        """Refuses another run's file. `settings` has every steering keyword settled."""
        steering: dict[str, Any] = {name: settings.get(name) for name in STEERING}
        if steering["initial"] is not None:
            steering["initial"] = steering["initial"].tobytes().hex()
        for name, value in (self._method | steering).items():
            if verify and self._file.settings.get(name, value) != value:
                self._refuse(name, value)
        self._recorded = self._method | steering
        self._recorded |= {"n_bits": self._space.n_bits, "space": self._space.to_json()}
        self._recorded["direction"] = self._directions

    def replay(self, ledger: Ledger) -> int:
        """Returns the serial that `ask` had reached. The ledger logs from here on."""
        journal = self._file
        with journal.explaining():
            events = journal.events()
            causes = {event.number: event.cause for event in events if event.kind == "raised"}
            replay = Replay(ledger, journal.n_objectives, causes)
            replay.play(journal.evaluations(), iter(events))
        ledger.unsaved = Unsaved(replay.next_stage, len(events))
        return replay.asked_before

    def verify(self, ledger: Ledger, evaluate: Evaluate) -> None:
        noisy = ledger.sequence.noise_noticed or self._recorded["noisy"]
        with self._file.explaining():
            if check_function(self._file, self._space, self._signs, evaluate, noisy):
                ledger.turn_noisy()
            elif self._must_be_noisy:
                self._refuse("noisy", True)

    def rejoin(self, ledger: Ledger) -> None:
        """For a ledger that has run: the file must hold what it has saved, and no more."""
        unsaved, n_rows = ledger.unsaved, self._file.count("evaluations")
        saved = ledger.evaluations - (0 if unsaved is None else len(unsaved.evaluations))
        if unsaved is None or not saved <= n_rows <= ledger.evaluations:
            raise ValueError(
                f"{self._file.name} holds {n_rows:,} evaluations, but this optimizer has made "
                f"{ledger.evaluations:,}. Give checkpoint from the first run on, "
                "or resume it with a new optimizer"
            )

    def begin(self) -> None:
        with self._file.explaining():
            self._file.begin(self._recorded)

    def save(self, ledger: Ledger) -> None:
        """After a failure the rows stay with the ledger, for a later call to write."""
        unsaved = ledger.unsaved
        if unsaved is None or not (unsaved.evaluations or unsaved.events):
            return
        if self._journal is None:
            with closing(Journal(self._path, locking=False)) as journal:
                self._append(journal, unsaved, ledger)
        elif not self._failed:
            self._append(self._journal, unsaved, ledger)

    def _append(self, journal: Journal, unsaved: Unsaved, ledger: Ledger) -> None:
        evaluations, events = unsaved.evaluations[:], unsaved.events[:]  # a callback may add more
        self._paid_until += SYNC_AFTER_SECONDS
        sync = perf_counter() > min(self._saved_at + SYNC_AFTER_SECONDS, self._paid_until)
        try:
            journal.append(evaluations, events, ledger.sequence.outputs.n_objectives, sync)
        except sqlite3.DatabaseError as error:
            self._failed = True
            raise journal.explained(error) from error
        self._saved_at = perf_counter()
        del unsaved.evaluations[: len(evaluations)], unsaved.events[: len(events)]

    @property
    def _directions(self) -> list[str]:
        return ["maximize" if sign > 0 else "minimize" for sign in self._signs]

    def _check_problem(self, stored: dict[str, Any]) -> None:
        try:
            if self._space.is_bits and isinstance(stored["space"], int):
                if stored["space"] != self._space.n_bits:
                    raise ValueError(f"its n_bits is {stored['space']}, not {self._space.n_bits}")
            else:
                self._space.check_same(stored["space"])
            if not same_directions(stored["direction"], self._directions):
                raise ValueError(f"its direction is {stored['direction']}, not {self._directions}")
        except ValueError as error:
            raise ValueError(f"{self._file.name} is from another problem: {error}") from None

    def _refuse(self, name: str, value: object) -> None:
        stored = self._file.settings[name]
        how = "differs" if name == "initial" else f"is {stored!r}, not {value!r}"
        raise ValueError(f"{self._file.name} is from another run: its {name} {how}. {REGARDLESS}")

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_journal": None}
