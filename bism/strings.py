"""From users' arrays of 0 and 1 to packed strings."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bism._ext.core.bits import pack

Packed: TypeAlias = NDArray[np.uint64]  # (k, words), laid out as in _ext/core/bits.pxd
Floats: TypeAlias = NDArray[np.float64]


def as_rows(strings: ArrayLike, name: str, n_bits: int | None = None) -> NDArray[np.generic]:
    """A numeric (k, n_bits) array. Where `n_bits` is known, one string counts as one row."""
    try:
        rows = np.asarray(strings)
        if rows.dtype == object:
            rows = rows.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be rows of 0 and 1, all of one length") from error
    if rows.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold the numbers 0 and 1, not {rows.dtype} values")
    given = rows.shape
    if n_bits is not None and rows.ndim == 1:
        rows = rows.reshape((1, -1) if rows.size else (0, n_bits))
    if rows.ndim != 2 or rows.shape[1] == 0 or n_bits not in (None, rows.shape[1]):
        raise ValueError(f"{name} must have shape (k, {n_bits or 'n_bits'}), not {given}")
    return rows


def pack_rows(rows: NDArray[np.generic], name: str, packed: Packed) -> None:
    """Packs the output of `as_rows` into `packed`, refusing values other than 0 and 1."""
    bits = rows if rows.itemsize == 1 else rows.astype(np.bool_)
    exact = bits is rows or np.array_equal(bits, rows)
    if not (exact and pack(np.ascontiguousarray(bits).view(np.uint8), packed)):
        numbers = rows.view(np.uint8) if rows.dtype == np.bool_ else rows
        wrong = numbers[(numbers != 0) & (numbers != 1)]
        raise ValueError(f"{name} must hold only 0 and 1, but holds {wrong[0]}")


def pack_strings(strings: ArrayLike, name: str, n_bits: int | None = None) -> Packed:
    rows = as_rows(strings, name, n_bits)
    packed = np.empty((rows.shape[0], (rows.shape[1] + 63) // 64), np.uint64)
    pack_rows(rows, name, packed)
    return packed
