"""Evaluations as pandas DataFrames, and back."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bism.engine.evaluations import Evaluations
from bism.extras import needs_extra
from bism.spaces import Space
from bism.strings import Floats, Packed

if TYPE_CHECKING:
    import pandas as pd

_TRUTHS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}


def fixed_names(space: Space, n_objectives: int) -> list[str]:
    """The columns of the values, then `feasible` and `failed`. Each yields to a variable."""
    values = ["value"] if n_objectives == 1 else [f"value_{i + 1}" for i in range(n_objectives)]
    taken = set() if space.is_bits else set(space.column_names)
    names = []
    for name in [*values, "feasible", "failed"]:
        while name in taken:
            name += "_"
        names.append(name)
    return names


def to_columns(space: Space, rows: Evaluations) -> dict[Any, NDArray[Any]]:
    """The frame's columns, which need no pandas."""
    fixed = [*rows.values.T.copy(), rows.feasible.copy(), rows.failed]
    names = fixed_names(space, rows.values.shape[1])
    return space.columns(rows.strings) | dict(zip(names, fixed, strict=True))


def to_frame(space: Space, rows: Evaluations) -> "pd.DataFrame":
    with needs_extra("pandas"):
        import pandas as pd

    whole = len(rows.numbers) == rows.total
    index = pd.RangeIndex(rows.total) if whole else pd.Index(rows.numbers)
    columns: dict[Any, Any] = to_columns(space, rows)
    for name, column in columns.items():
        # Left to itself, pandas would turn a choice of None among words into NaN.
        if column.dtype == object and not all(isinstance(value, str) for value in column):
            columns[name] = pd.Series(column, index, object)
    frame = pd.DataFrame(columns, index)
    frame.attrs["omitted"] = rows.total - len(frame)
    return frame


def from_frame(
    space: Space, frame: Any, name: str = "known"
) -> tuple[Packed, Floats, NDArray[np.bool_]]:
    """The strings, values (NaN if failed) and feasibility in a frame, or in a dict of columns.

    `feasible` and `failed` may be missing. A failed row is not feasible.
    """
    strings = space.encode_columns(frame, name)
    present = set(frame)
    count = 1
    while fixed_names(space, count + 1)[count] in present:
        count += 1
    *value_names, feasible_name, failed_name = fixed_names(space, count)
    if value_names[0] not in present:
        raise ValueError(f"{name} has no column {value_names[0]!r}")
    values = np.column_stack([_numbers(frame[column], column, name) for column in value_names])
    if failed_name in present:
        values[_truths(frame[failed_name], failed_name, name)] = np.nan
    feasible = ~np.any(np.isnan(values), axis=1)
    if feasible_name in present:
        feasible &= _truths(frame[feasible_name], feasible_name, name)
    return strings, values, feasible


def _numbers(column: Any, title: str, name: str) -> Floats:
    if np.asarray(column).dtype.kind in "biuf":
        return np.array(column, np.float64)
    numbers = np.full(len(column), np.nan)
    for row, cell in enumerate(column):
        if str(cell).strip() not in ("", "None", "<NA>"):
            try:
                numbers[row] = cell
            except (TypeError, ValueError):
                raise ValueError(
                    f"{name}: the column {title!r} must hold numbers, not {cell!r:.60}"
                ) from None
    return numbers


def _truths(column: Any, title: str, name: str) -> NDArray[np.bool_]:
    try:
        return np.array([_TRUTHS[str(cell).strip().lower()] for cell in column], np.bool_)
    except KeyError as error:
        raise ValueError(
            f"{name}: the column {title!r} must hold true or false, not {error}"
        ) from None
