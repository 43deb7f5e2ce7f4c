"""Checks that a function is still the one whose values a checkpoint holds."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from bism._ext.engine.noise_check import vary
from bism.engine.journal import N_FIXED_COLUMNS, Journal
from bism.spaces import Space
from bism.strings import Packed

N_SAMPLES = 3
RELATIVE_TOLERANCE = 1e-9
NEAR_ZERO = 1e-12  # times the largest value checked, or times 1 if that is larger
# Under noise, a value has clearly moved if it is this many times farther from each fresh one than
# any two values of one string are apart. The few fresh values understate the noise more.
STORED_RANGES, FRESH_RANGES = 1.5, 3
MOST_SORTED = 32  # objectives; SQLite limits the depth of an expression
REGARDLESS = "To resume regardless, pass verify_checkpoint=False"

Evaluate: TypeAlias = Callable[[Packed], list[list[float]]]  # gives no outputs for a failure


def check_function(
    journal: Journal, space: Space, signs: list[float], evaluate: Evaluate, noisy: bool | None
) -> bool:
    """Evaluates a few stored strings again. Returns whether the function is noisy."""
    samples = _samples(journal, signs)
    if not samples or (noisy and len(samples) < N_SAMPLES):
        return bool(noisy)
    strings = np.array([np.frombuffer(row[3], np.uint64) for row in samples])
    stored = [[value for value in row[N_FIXED_COLUMNS:] if value is not None] for row in samples]
    scale = min(1, max(abs(value) for values in stored for value in values))
    fresh = evaluate(strings)
    changed = [
        index
        for index, values in enumerate(fresh)
        # One failure may be bad luck, but not all of them.
        if (values or not any(fresh)) and not _close(values, stored[index], scale)
    ]
    if changed and any(fresh) and noisy is not False:
        rounds = [fresh]
        if not noisy:
            rounds.append(evaluate(strings))
            pairs = [zip(*both, strict=False) for both in zip(*rounds, strict=True)]
            noisy = any(vary(first, second, scale) for each in pairs for first, second in each)
        while noisy and (changed := _moved(journal, stored, rounds)) and len(rounds) < N_SAMPLES:
            rounds.append(evaluate(strings))
    for index in changed:
        old, new = (", ".join(map(repr, each[index])) or "nan" for each in (stored, fresh))
        cause = "it has changed" + ("" if noisy else ", or is not deterministic (see noisy)")
        raise ValueError(
            f"{journal.name} holds {old} for {space.describe(strings[index])}, but the function "
            f"now gives {new}: {cause}. {REGARDLESS}"
        )
    return bool(noisy)


def _close(values: list[float], stored: list[float], scale: float) -> bool:
    return len(values) == len(stored) and all(
        math.isclose(new, old, rel_tol=RELATIVE_TOLERANCE, abs_tol=NEAR_ZERO * scale)
        for new, old in zip(values, stored, strict=True)
    )


def _moved(
    journal: Journal, stored: list[list[float]], rounds: list[list[list[float]]]
) -> list[int]:
    """The samples that noise cannot explain, if more than one: the best may have been lucky."""
    moved = set()
    for k, name in enumerate(journal.columns[: journal.n_objectives]):
        ranges = f"SELECT max({name}) - min({name}) AS width FROM evaluations GROUP BY x"
        (widest,) = journal.query(f"SELECT max(width) FROM ({ranges})").fetchone()
        fresh = [[values[k] for values in each if values] for each in zip(*rounds, strict=True)]
        spread = max(max(values) - min(values) for values in fresh if values)
        allowed = max(STORED_RANGES * (widest or 0), FRESH_RANGES * spread)
        for index, values in enumerate(fresh):
            old = stored[index][k]
            near = (math.isclose(new, old, abs_tol=allowed) for new in values)
            if values and not any(near):
                moved.add(index)
    return sorted(moved) if len(moved) > 1 else []


def _samples(journal: Journal, signs: list[float]) -> list[tuple[Any, ...]]:
    """Up to three rows with different values: the best, an early one and a late one."""
    if not journal.n_objectives:
        return []
    values = journal.columns[: min(journal.n_objectives, MOST_SORTED)]
    constraints = journal.columns[journal.n_objectives :]
    slack = " + ".join(f"min(0, ifnull({name}, 0))" for name in constraints)
    best = [f"{slack} DESC"] if constraints else []
    for name, sign in zip(values, signs * len(values), strict=False):
        best.append(f"{name} {'DESC' if sign > 0 else 'ASC'}")
    rows: list[tuple[Any, ...]] = []
    for order in (", ".join([*best, "proposal"]), "id", "id DESC"):
        new_value = "value_1 NOT NULL" + " AND value_1 != ?" * len(rows)
        rows += journal.query(
            f"SELECT * FROM evaluations WHERE {new_value} ORDER BY {order} LIMIT 1",
            *[row[N_FIXED_COLUMNS] for row in rows],
        )
    return rows
