"""A checkpoint as a frame."""

import os
from typing import TYPE_CHECKING

import numpy as np

from bism.engine.evaluations import Evaluations
from bism.engine.frames import to_frame
from bism.engine.rows import read_rows
from bism.spaces import Space

if TYPE_CHECKING:
    import pandas as pd


def read_checkpoint(path: str | os.PathLike[str]) -> "pd.DataFrame":
    """All of a checkpoint's evaluations, as `Result.to_frame` gives them, also during its run."""
    rows = read_rows(path)
    unfit = np.any(np.isnan(rows.values), axis=1) | np.any(rows.constraints < 0, axis=1)
    space = Space.from_json(rows.settings["space"])
    return to_frame(space, Evaluations.whole(rows.packed, rows.values, ~unfit))
