"""The simultaneity matrix and its partition into building blocks.

Follows Aporntewan and Chongstitvatana, "Simultaneity Matrix for Solving Hierarchically
Decomposable Functions".
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bism._ext.core.threads import thread_count
from bism._ext.linkage.par import least_symmetric_cell, partition_matrix
from bism._ext.linkage.smc import find_blocks, simultaneity
from bism._ext.population import as_population
from bism._ext.workspace import Workspace
from bism.checks import check_flag, check_real
from bism.seeds import Seed, resolve_seed
from bism.strings import Floats

MAX_MATRIX_BITS = 50_000  # 20 GB


def simultaneity_matrix(
    population: ArrayLike,
    *,
    perturb: bool = False,
    seed: Seed = None,
    n_threads: int | None = None,
) -> NDArray[Any]:
    """Equation 5 for each pair of bits, c00 c11 + c01 c10, as int64 with a diagonal of 0.

    `perturb` adds the paper's U(0, 1) draw to each pair, which gives float64.
    For n strings of l bits it takes O(n l^2) time.
    """
    key = resolve_seed(seed) % 2**64
    perturb, n_threads = check_flag("perturb", perturb), thread_count(n_threads)
    with Workspace("matrix") as workspace:
        strings = as_population(population, "population", workspace, None, MAX_MATRIX_BITS)
        return simultaneity(workspace, strings, key if perturb else None, n_threads)


def partition(
    matrix: ArrayLike, alpha: float = 0.75, *, n_threads: int | None = None
) -> list[list[int]]:
    """PAR on any symmetric matrix, whose diagonal is ignored: sorted lists of positions.

    The result is that of the paper's Figure 3, in O(l^2) time. A larger `alpha` accepts less
    regular blocks, and 0 gives singletons. There is nothing to count, so one thread does it all.
    """
    alpha = check_real("alpha", alpha, 0, 1)
    thread_count(n_threads)
    with Workspace("partition") as workspace:
        return partition_matrix(workspace, _symmetric(matrix, workspace), alpha)


def building_blocks(
    population: ArrayLike,
    alpha: float = 0.75,
    *,
    seed: Seed = None,
    keep_constant: bool = False,
    n_threads: int | None = None,
) -> list[list[int]]:
    """PAR on the perturbed simultaneity matrix, which is never held: sorted lists of positions.

    Constant columns become singletons, and the rest are partitioned. `keep_constant` leaves them
    in, as the paper does, where they can make one block of all the other columns.
    For n strings of l bits it takes O(n l^2) time and O(n l) memory.
    """
    alpha, key = check_real("alpha", alpha, 0, 1), resolve_seed(seed) % 2**64
    keep_constant, n_threads = check_flag("keep_constant", keep_constant), thread_count(n_threads)
    with Workspace("blocks") as workspace:
        strings = as_population(population, "population", workspace)
        return find_blocks(workspace, strings, alpha, key, keep_constant, n_threads)


def _symmetric(matrix: ArrayLike, workspace: Workspace) -> Floats:
    """Checks a matrix, and copies it unless it is exactly symmetric float64 already."""
    try:
        given = np.asarray(matrix)
    except ValueError as error:
        raise ValueError("matrix must be square, but its rows differ in length") from error
    if given.dtype.kind not in "biuf":
        raise TypeError(f"matrix must hold real numbers, not {given.dtype} values")
    if given.ndim != 2 or not 1 <= given.shape[0] == given.shape[1] <= MAX_MATRIX_BITS:
        raise ValueError(
            f"matrix must be square, with 1 to {MAX_MATRIX_BITS:,} rows, not of shape {given.shape}"
        )
    if given.dtype.kind in "iu" and max(int(given.max()), -int(given.min())) > 2**53:
        raise ValueError("matrix holds integers past 2**53, which float64 cannot tell apart")
    if given is not matrix and given.flags.owndata:
        workspace.add_bytes(given.nbytes)
    cells = np.require(given, np.float64, ["C", "A"])
    if cells is not given:
        workspace.add_bytes(cells.nbytes)
    row, column, asymmetry = least_symmetric_cell(cells)
    if asymmetry > (16 * np.finfo(given.dtype).eps if given.dtype.kind == "f" else 0):
        raise ValueError(
            f"matrix must be finite and symmetric, but [{row}, {column}] is {given[row, column]} "
            f"and [{column}, {row}] is {given[column, row]}"
        )
    if asymmetry:  # only by rounding, as in the result of np.corrcoef
        cells = np.maximum(cells, cells.T, out=workspace.array(cells.shape, np.float64))
    return cells
