"""A function together with its size, its direction and the value to stop at."""

from collections.abc import Callable, Collection, Sequence, Set
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from bism.checks import Functions, check_callable, check_choice
from bism.spaces import Space, as_space

Direction: TypeAlias = Literal["maximize", "minimize"]
Function: TypeAlias = Callable[[Any], Any]


def direction_signs(name: str, direction: Direction | Sequence[Direction]) -> list[float]:
    """For each direction, the factor that makes larger values better."""
    several = isinstance(direction, Collection) and not isinstance(direction, str | Set)
    signs = {"maximize": 1.0, "minimize": -1.0}
    given: Sequence[Any] = direction if several and len(direction) else [direction]
    return [signs[check_choice(name, each, signs)] for each in given]


def same_directions(these: Sequence[object], those: Sequence[object]) -> bool:
    """One direction stands for all the objectives."""
    return set(these) == set(those) if 1 in (len(these), len(those)) else these == those


@dataclass(frozen=True, eq=False)
class Problem:
    """What `solve` takes. Calling a problem calls its function.

    With several objectives, `direction` holds one entry for each, and `target` is an array
    of points. `function`, `vectorized`, `constraints` and `noisy` are as in `maximize`.
    """

    function: Function = field(repr=False)
    n_bits: Any  # or a space
    direction: Direction | Sequence[Direction]
    _: KW_ONLY
    target: ArrayLike | None = None
    name: str = "problem"
    vectorized: bool = field(default=False, repr=False)
    constraints: Functions | None = field(default=None, repr=False)
    noisy: bool | None = field(default=None, repr=False)
    space: Space = field(init=False, repr=False)

    def __post_init__(self) -> None:
        check_callable("function", self.function)
        object.__setattr__(self, "space", as_space(self.n_bits))
        direction_signs("direction", self.direction)

    def __call__(self, points: Any) -> Any:
        return self.function(points)
