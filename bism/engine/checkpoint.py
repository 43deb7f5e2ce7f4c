"""Keeps a run in a journal, and resumes it by checking and replaying that journal."""

import math
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from bism._ext.core.bits import unpack
from bism._ext.engine.ledger import Ledger
from bism._ext.engine.outputs import Outputs
from bism._ext.engine.replay import Replay, unsaved_rows
from bism._ext.engine.search import Generations
from bism._ext.engine.sequence import Sequence
from bism.engine.driver import drive
from bism.engine.journal import N_FIXED_COLUMNS, Journal
from bism.engine.settings import Options
from bism.engine.workers.capacity import default_batch_size
from bism.problem import Function, same_directions
from bism.seeds import random_from, resolve_seed

if TYPE_CHECKING:
    from bism.engine.optimizer import Optimizer

RELATIVE_TOLERANCE = 1e-9
NEAR_ZERO = 1e-12  # times the largest value checked, or times 1 if that is larger
REGARDLESS = "To resume regardless, pass verify_checkpoint=False"


@contextmanager
def keeping(
    optimizer: "Optimizer[Any]", function: Function, settings: Options
) -> Iterator[tuple[Options, Callable[[], None]]]:
    """Brings the optimizer up to its checkpoint. Gives the settings to go on with, and `save`."""
    assert settings["checkpoint"] is not None
    with closing(Journal(settings["checkpoint"])) as journal:
        settings, ledger = _resume(optimizer, function, settings, journal)
        writer = _Writer(ledger, journal)
        try:
            writer.save()
            yield settings, writer.save
        finally:
            writer.save()


class _Writer:
    def __init__(self, ledger: Ledger, journal: Journal) -> None:
        self._ledger, self._journal = ledger, journal
        self._unsaved = ledger.unsaved = ledger.unsaved or []
        self._failed = False

    def save(self) -> None:
        """After a failure the rows stay with the ledger, for a later call of `run` to write."""
        if self._unsaved and not self._failed:
            ledger = self._ledger
            try:
                self._journal.append(unsaved_rows(ledger), ledger.sequence.outputs.n_objectives)
            except sqlite3.DatabaseError as error:
                self._failed = True
                raise self._journal.explained(error) from error
            self._unsaved.clear()


def _resume(
    optimizer: "Optimizer[Any]", function: Function, settings: Options, journal: Journal
) -> tuple[Options, Ledger]:
    started = optimizer._ledger
    description = _describe(optimizer, settings, journal.settings)
    _compare(description, journal, settings["verify_checkpoint"])
    settings = settings | {"seed": description["seed"], "batch_size": description["batch_size"]}
    if started is not None and started.evaluations:
        saved = started.evaluations - len(started.unsaved or [])
        if not saved <= journal.n_rows <= started.evaluations:
            raise ValueError(
                f"{journal.name} holds {journal.n_rows:,} evaluations, but this optimizer has made "
                f"{started.evaluations:,}. Give checkpoint from the first run on, "
                "or resume it with a new optimizer"
            )
        with journal.explaining():
            journal.begin(description)
        return settings, started
    if settings["verify_checkpoint"] and not settings["noisy"]:
        start = perf_counter()
        _check_function(optimizer, function, settings, journal)
        if settings["max_seconds"] is not None:
            settings["max_seconds"] = max(1e-9, settings["max_seconds"] - (perf_counter() - start))
    try:
        ledger = optimizer._open(settings)
        with journal.explaining():
            _replay(ledger, journal)
            journal.begin(description)
    except BaseException:
        optimizer._ledger = started
        raise
    return settings, ledger


def _describe(
    optimizer: "Optimizer[Any]", settings: Options, stored: dict[str, Any]
) -> dict[str, Any]:
    """What fixes the sequence of strings. The checkpoint supplies what the call leaves open."""
    seed = settings["seed"]
    if optimizer._ledger is not None:
        seed = optimizer._seed
    elif not isinstance(seed, int):
        seed = stored.get("seed", resolve_seed(seed))
    batch_size = settings["batch_size"] or stored.get("batch_size")
    own = getattr(optimizer, "settings", None)
    package = "mohboa" if optimizer._several else "bism"
    return {
        "n_bits": optimizer.n_bits,
        "direction": ["maximize" if sign > 0 else "minimize" for sign in optimizer._signs],
        "noisy": settings["noisy"],
        "method": f"{package}.{type(optimizer).__name__}{'' if optimizer._cached else '.paper'}",
        "seed": seed,
        "batch_size": batch_size or default_batch_size(optimizer.n_bits, settings),
        **(vars(own) if own is not None else {}),
    }


def _compare(description: dict[str, Any], journal: Journal, verify: bool) -> None:
    for name, value in description.items():
        stored = journal.settings.get(name, value)
        if name == "direction" and same_directions(stored, value):
            continue
        essential = name in ("n_bits", "direction")
        if stored != value and (essential or verify):
            raise ValueError(
                f"{journal.name} is from another {'problem' if essential else 'run'}: its {name} "
                f"is {stored!r}, not {value!r}" + ("" if essential else f". {REGARDLESS}")
            )


def _check_function(
    optimizer: "Optimizer[Any]", function: Function, settings: Options, journal: Journal
) -> None:
    """Evaluates a few stored strings again, in a run of their own on the same workers."""
    with journal.explaining():
        samples = journal.samples(optimizer._signs)
    if not samples:
        return
    n_bits = optimizer.n_bits
    if any(len(row[3]) != (n_bits + 63) // 64 * 8 for row in samples):
        raise ValueError(f"{journal.name} is damaged: a string has the wrong length")
    strings = np.array([np.frombuffer(row[3], np.uint64) for row in samples])
    outputs = Outputs(optimizer._signs, optimizer._several)
    idle = Generations(n_bits, lambda children, migrants: None)
    ledger = Ledger(Sequence(idle, outputs, random_from(0), False, 0, strings), settings["dtype"])
    ledger.max_evaluations, ledger.unsaved = len(samples), []
    drive(ledger, function, settings | {"callback": None, "progress": False}, lambda: None)

    stored = [[value for value in row[N_FIXED_COLUMNS:] if value is not None] for row in samples]
    largest = max(abs(value) for values in stored for value in values)
    fresh = {row[2]: row[N_FIXED_COLUMNS:] for row in unsaved_rows(ledger)}
    for index, values in sorted(fresh.items()):
        # One failure may be bad luck, but not all of them.
        if (values or not any(fresh.values())) and not _close(values, stored[index], largest):
            string = "".join("01"[bit] for bit in unpack(strings, n_bits)[index].tolist())
            raise ValueError(
                f"{journal.name} holds {', '.join(map(repr, stored[index]))} for the string "
                f"{string}, but the function now gives {', '.join(map(repr, values)) or 'nan'}: "
                f"it has changed, or is not deterministic (see noisy). {REGARDLESS}"
            )


def _close(values: list[float], stored: list[float], largest: float) -> bool:
    return len(values) == len(stored) and all(
        math.isclose(new, old, rel_tol=RELATIVE_TOLERANCE, abs_tol=NEAR_ZERO * min(1, largest))
        for new, old in zip(values, stored, strict=True)
    )


def _replay(ledger: Ledger, journal: Journal) -> None:
    """Every stored evaluation counts, so the limits are lifted until the run opens the ledger."""
    ledger.withdraw()
    ledger.unsaved = None
    ledger.max_evaluations = ledger.patience = sys.maxsize
    ledger.aim_at(None)
    replay = Replay(ledger, journal.n_objectives)
    for stage, count, rows in journal.stages():
        ledger.stage = stage if replay.play(rows, count) else stage + 1
