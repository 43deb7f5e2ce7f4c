"""A checkpoint's evaluations as arrays."""

import os
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bism.checks import check_path
from bism.engine.journal import N_FIXED_COLUMNS, Journal
from bism.strings import Floats, Packed


class Rows(NamedTuple):
    """Evaluations and told values, in the order in which they came."""

    settings: dict[str, Any]  # "space" is for `Space.from_json`, and "direction" a list
    packed: Packed
    values: Floats  # (k, objectives), in the function's own signs; NaN where it failed
    constraints: Floats  # (k, any number), those of `Constrained`; NaN where there were none
    told: NDArray[np.bool_]  # told unasked or `known`, and so no evaluation of the run


def read_rows(path: str | os.PathLike[str]) -> Rows:
    """Also while the file's run goes on."""
    with closing(Journal.copy_of(check_path("path", path))) as journal, journal.explaining():
        if not journal.settings:
            raise ValueError(f"{journal.name} exists, and is not a checkpoint")
        rows = [(row[0], False, row[3], row[N_FIXED_COLUMNS:]) for row in journal.evaluations()]
        told = [event for event in journal.events() if event.kind in ("told", "known")]
    rows += [(event.after, True, event.x, event.answer) for event in told]
    rows.sort(key=lambda row: row[:2])
    n_objectives = journal.n_objectives or len(journal.settings["direction"])
    width, n_words = max(n_objectives, len(journal.columns)), -(-journal.settings["n_bits"] // 64)
    if any(len(row[2]) != 8 * n_words for row in rows):
        raise ValueError(f"{journal.name} is damaged: a string has the wrong length")
    padded = [[*row[3], *[None] * (width - len(row[3]))] for row in rows]
    outputs = np.array(padded, np.float64).reshape(-1, width)
    return Rows(
        journal.settings,
        np.frombuffer(bytearray().join(row[2] for row in rows), np.uint64).reshape(-1, n_words),
        outputs[:, :n_objectives],
        outputs[:, n_objectives:],
        np.array([row[1] for row in rows], np.bool_),
    )
