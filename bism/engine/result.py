"""What a run gives back."""

import os
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bism.measuring import ModelBuild

StopReason: TypeAlias = Literal[
    "target", "max_evaluations", "max_seconds", "stalled", "exhausted", "callback", "interrupted"
]
Terms: TypeAlias = dict[tuple[int, ...], float]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BaseResult:
    """The fields that results of one objective and of several share."""

    _format: ClassVar[str]  # in saved files

    x: NDArray[Any]
    feasible: bool
    evaluations: int
    rejected: int  # strings that the cheap constraints kept from the function
    migrants: int  # strings told without being asked for; they are not in `evaluations`
    stop_reason: StopReason | None  # None while the run can go on
    seconds: float
    seed: int
    history: list[tuple[int, float]]  # (evaluations, best value or size of front) at each gain
    blocks: list[list[int]] | None
    model_builds: list[ModelBuild]

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain lists, dicts and numbers, with `x` as 0 and 1."""
        plain = {field.name: _plain(getattr(self, field.name)) for field in fields(self)}
        return plain | {"x": self.x.astype(np.uint8).tolist()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes every field to a JSON file."""
        from bism.engine.saving import write_result

        write_result(path, self._format, {"dtype": self.x.dtype.name} | self.to_dict())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a file that `save` wrote."""
        from bism.engine.saving import read_result

        saved = read_result(path, cls._format)
        try:
            saved |= cls._restored(saved)
            return cls(**{field.name: saved[field.name] for field in fields(cls)})
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{os.fspath(path)!r} is damaged: {error!r}") from error

    @classmethod
    def _restored(cls, saved: dict[str, Any]) -> dict[str, Any]:
        """The fields that `to_dict` made plain, as they were."""
        return {
            "x": np.array(saved["x"], saved["dtype"]),
            "history": [(count, value) for count, value in saved["history"]],
            "model_builds": [ModelBuild(**build) for build in saved["model_builds"]],
        }

    def _describe(self, headline: str, *lines: str) -> str:
        rejected = f", {self.rejected:,} rejected" if self.rejected else ""
        return "\n".join(
            [
                headline + ("" if self.feasible else " (infeasible: the least violating string)"),
                *lines,
                f"{self.evaluations:,} evaluations{rejected} in {self.seconds:.3g} s, "
                f"seed {self.seed}, stop reason: {self.stop_reason or 'none yet'}",
            ]
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(BaseResult):
    """The best string of a run, with the function's own value for it."""

    _format = "bism.Result"

    fitness: float
    n_samples: int | None  # with `noisy`, how many values `fitness` is the mean of
    stderr: float | None
    terms: Terms | None  # the function as {positions: coefficient}, when that proved exact

    @classmethod
    def _restored(cls, saved: dict[str, Any]) -> dict[str, Any]:
        terms = saved["terms"]
        return super()._restored(saved) | {"terms": None if terms is None else terms_from(terms)}

    def __repr__(self) -> str:
        noise = f" +- {self.stderr:.2g} from {self.n_samples} samples" if self.n_samples else ""
        bits = "".join("01"[bool(bit)] for bit in self.x[:200])
        more = f"... ({len(self.x):,} bits)" if len(self.x) > len(bits) else ""
        return self._describe(f"fitness {self.fitness:.15g}{noise}", f"x {bits}{more}")


def terms_from(pairs: list[Any]) -> Terms:
    return {tuple(bits): coefficient for bits, coefficient in pairs}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, ModelBuild):
        return value._asdict()
    if isinstance(value, dict):
        return [[list(bits), coefficient] for bits, coefficient in value.items()]
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
