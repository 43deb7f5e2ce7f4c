from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from bism._ext.core.random import Random
from bism._ext.core.variables import Variables
from bism._ext.hybrid.rules import Rules

def teach(rules: Rules, constraints: Callable[[Any], ArrayLike], points: ArrayLike) -> int: ...
def allowed(rules: Rules, points: ArrayLike) -> list[bool]: ...
def mended(rules: Rules, point: ArrayLike, base: ArrayLike) -> NDArray[Any] | None: ...
def drawn(rules: Rules) -> NDArray[Any] | None: ...
def searched(
    origin: ArrayLike, spans: ArrayLike, effects: NDArray[Any], beam: int, random: Random
) -> tuple[list[float], NDArray[Any] | None, bool]: ...
def plane_values(
    variables: Variables, points: ArrayLike, values: ArrayLike, others: ArrayLike
) -> list[float] | None: ...
def filtered(
    count: int,
    first_doubt: float,
    drift: float,
    noise: float,
    moves: Sequence[Sequence[int]],
    changes: ArrayLike,
) -> list[tuple[float, float]]: ...
