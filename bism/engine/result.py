"""What a run gives back."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from bism.checks import check_int
from bism.engine import frames, saving
from bism.engine.evaluations import Evaluations
from bism.measuring import ModelBuild
from bism.problem import Direction
from bism.spaces import Space
from bism.strings import Floats, Packed, pack_strings

if TYPE_CHECKING:
    import pandas as pd

    from bism.engine.explain.choice import Explanation

StopReason: TypeAlias = Literal[
    "target", "max_evaluations", "max_seconds", "stalled", "exhausted", "callback", "interrupted"
]
Terms: TypeAlias = dict[tuple[Any, ...], float]

PRINTED_BITS = 200
PRINTED_VARIABLES = 50
PRINTED_WIDTH = 200  # characters of one value


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BaseResult:
    """The fields that results of one objective and of several share."""

    _format: ClassVar[str]  # in saved files

    x: Any  # a string of bits, or a point of the space
    feasible: bool
    evaluations: int
    rejected: int  # points that the cheap constraints kept from the function
    migrants: int  # points told without being asked for; they are not in `evaluations`
    known: int  # points given as `known`; nor are they
    failures: int  # evaluations that gave no value
    last_failure: str | None  # the cause of the last of them
    noisy: bool  # values were taken to vary between calls
    noise_noticed: bool  # because a repeat showed it
    costly: bool
    stop_reason: StopReason | None  # None while the run can go on
    seconds: float
    seed: int
    history: list[tuple[int, float]]  # (evaluations, best value or size of front) at each gain
    blocks: list[list[Any]] | None
    terms_checked: int | None  # on how many evaluations `terms` gave the function's value
    model_builds: list[ModelBuild]
    _space: Space
    _dtype: np.dtype[Any] | None
    _answer: Packed  # `x`
    _log: Evaluations

    @classmethod
    def _reading(cls, report: object) -> Self:
        """A result that takes each field from `report` when it is first read."""
        result = object.__new__(cls)
        result.__dict__["_report"] = report
        return result

    if not TYPE_CHECKING:  # which would then accept any name

        def __getattr__(self, name):
            if name not in self.__dataclass_fields__ or "_report" not in self.__dict__:
                raise AttributeError(f"{self._format} has no attribute {name!r}", name=name)
            return self.__dict__.setdefault(name, getattr(self._report, name))

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *self.__dataclass_fields__}

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def _signs(self) -> Floats:
        """For each objective, 1 if it was maximized and -1 if not."""
        raise NotImplementedError

    def to_frame(self) -> "pd.DataFrame":
        """The evaluations in order: a column for each variable, `value`, `feasible`, `failed`.

        With several objectives the values are `value_1`, `value_2`, and so on. Past 32 MB of packed
        rows only the best and the latest are kept: then it warns, the index gives each row's
        number, and `attrs["omitted"]` counts the others.
        """
        if self._log.total and not len(self._log.strings):
            warnings.warn("a result saved in format 1 holds no evaluations", stacklevel=2)
        elif len(self._log.strings) < self._log.total:
            warnings.warn(
                f"the result holds only {len(self._log.strings):,} of its {self._log.total:,} "
                "evaluations, the best and the latest; bism.read_checkpoint reads all of a "
                "checkpoint's",
                stacklevel=2,
            )
        return frames.to_frame(self._space, self._log)

    def _top(self, k: int, values: Floats) -> tuple[Any, Floats]:
        """The answer, whose values these are, and then the next best points."""
        k = check_int("k", k, 0) * self.feasible
        strings = self._answer
        if k > len(strings):
            others, means = self._log.ranked(self._signs, strings)
            strings, values = np.concatenate([strings, others]), np.concatenate([values, means])
        return self._space.points(strings[:k], self._dtype), values[:k].copy()

    def _explanation(self, objective: int) -> "Explanation":
        from bism.engine.explain.choice import explain

        made: dict[int, Explanation] = self.__dict__.setdefault("_explanations", {})
        if objective not in made:
            made[objective] = explain(self._space, self._log, objective, self._terms_of(objective))
        return made[objective]

    def _terms_of(self, objective: int) -> Terms | None:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain lists, dicts and numbers, with bits as 0 and 1."""
        public = [field.name for field in fields(self) if field.name[0] != "_"]
        plain = {name: _plain(getattr(self, name)) for name in public if name not in ("x", "terms")}
        # Read back from JSON, the space has a description for each value that JSON cannot hold.
        space = self._space if self._space.is_bits else Space.from_json(self._space.to_json())
        return {"x": _plain(space.points(self._answer, np.uint8))} | plain

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes every field, the space and the evaluations to a JSON file."""
        stored = {
            "dtype": self._dtype if self._dtype is None else self._dtype.name,
            "space": self._space.to_json(),
            "answer": saving.array_to_json(self._answer),
            "log": saving.evaluations_to_json(self._log),
        }
        saving.write_result(path, self._format, self.to_dict() | stored)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a file that `save` wrote."""
        saved = saving.read_result(path, cls._format)
        try:
            if saved["version"] == 1:
                saved = cls._upgraded(saved)
            saved |= cls._restored(saved)
            return cls(**{field.name: saved[field.name] for field in fields(cls)})
        except (LookupError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"{os.fspath(path)!r} is damaged: {error!r}") from error

    @classmethod
    def _upgraded(cls, saved: dict[str, Any]) -> dict[str, Any]:
        """Format 1 as format 2. It kept no evaluations, and did not count failures."""
        x = np.array(saved["x"], ndmin=2)
        answer = pack_strings(x, "x")
        total = saved["evaluations"] + saved["migrants"]
        none = Evaluations(answer[:0], np.zeros(0), np.zeros(0, bool), np.zeros(0, int), total)
        return saved | {
            "space": x.shape[1],
            "answer": saving.array_to_json(answer),
            "log": saving.evaluations_to_json(none),
            "known": 0,
            "failures": 0,
            "last_failure": None,
            "noisy": saved["n_samples"] is not None,
            "noise_noticed": False,
            "costly": False,
            "terms_checked": None,
            "direction": None,
        }

    @classmethod
    def _restored(cls, saved: dict[str, Any]) -> dict[str, Any]:
        """The fields that `save` made plain, as they were."""
        space = Space.from_json(saved["space"])
        dtype = None if saved["dtype"] is None else np.dtype(saved["dtype"])
        answer = saving.strings_from_json(saved["answer"], space)
        n_objectives = len(saved.get("directions", [None]))
        return {
            "x": space.points(answer, dtype),
            "history": [(count, value) for count, value in saved["history"]],
            "model_builds": [ModelBuild(**build) for build in saved["model_builds"]],
            "_space": space,
            "_dtype": dtype,
            "_answer": answer,
            "_log": saving.evaluations_from_json(saved["log"], space, n_objectives),
        }

    def _describe(self, headline: str, *lines: str) -> str:
        rejected = f", {self.rejected:,} rejected" if self.rejected else ""
        notes = []
        if self.failures:
            plural = "s" * (self.failures > 1)
            notes.append(f"{self.failures:,} evaluation{plural} failed, last: {self.last_failure}")
        if self.noise_noticed:
            notes.append("noise was noticed: a repeat gave another value, so values are means")
        return "\n".join(
            [
                headline + ("" if self.feasible else " (infeasible: the least violating string)"),
                *lines,
                *notes,
                f"{self.evaluations:,} evaluations{rejected} in {self.seconds:.3g} s, "
                f"seed {self.seed}, stop reason: {self.stop_reason or 'none yet'}",
            ]
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(BaseResult):
    """The best point of a run, with the function's own value for it."""

    _format = "bism.Result"

    fitness: float
    direction: Direction | None  # None in a file of format 1
    n_samples: int | None  # in a noisy run, how many values `fitness` is the mean of
    stderr: float | None
    terms: (
        Terms | None
    )  # a polynomial {positions: coefficient} that gave the values it was tried on

    @property
    def _signs(self) -> Floats:
        return np.array([-1.0 if self.direction == "minimize" else 1.0])

    def _terms_of(self, objective: int) -> Terms | None:
        return self.terms

    @property
    def importance(self) -> dict[Any, float] | None:
        """Each variable's share of a model's variance over the whole space, largest first.

        An interaction counts for each of its variables. It is None if `explained` is below 0.4.
        """
        return self._explanation(0).importance

    @property
    def interactions(self) -> dict[tuple[Any, Any], float] | None:
        """The share of that variance that needs both variables of a pair, largest first."""
        return self._explanation(0).interactions

    @property
    def explained(self) -> float | None:
        """The share of the variance that the model predicts on points that it was not fitted to."""
        return self._explanation(0).explained

    def top(self, k: int) -> list[tuple[Any, float]]:
        """The k best distinct feasible points as `(x, value)`, beginning with the result's own."""
        points, values = self._top(k, np.array([[self.fitness]]))
        return list(zip(points, values[:, 0].tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        plain = super().to_dict()
        return plain | {"x": plain["x"][0], "terms": pairs_of(self.terms)}

    @classmethod
    def _restored(cls, saved: dict[str, Any]) -> dict[str, Any]:
        shared, terms = super()._restored(saved), saved["terms"]
        return shared | {"x": shared["x"][0], "terms": None if terms is None else terms_from(terms)}

    def __repr__(self) -> str:
        noise = f" +- {self.stderr:.2g} from {self.n_samples} samples" if self.n_samples else ""
        return self._describe(f"fitness {self.fitness:.15g}{noise}", *self._lines_of_x())

    def _lines_of_x(self) -> list[str]:
        if self._space.is_bits:
            bits = "".join("01"[bool(bit)] for bit in self.x[:PRINTED_BITS])
            return [
                f"x {bits}" + (f"... ({len(self.x):,} bits)" if len(self.x) > len(bits) else "")
            ]
        if not self._space.is_named:
            return [f"x {_short(self.x)}"]
        shown = list(self.x.items())[:PRINTED_VARIABLES]
        more = [f"  ... ({len(self.x):,} variables)"] * (len(self.x) > len(shown))
        return [f"  {name} = {_short(value)}" for name, value in shown] + more


def _short(value: Any) -> str:
    if isinstance(value, np.ndarray):
        value = (value.view(np.uint8) if value.dtype == np.bool_ else value).tolist()
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= PRINTED_WIDTH else f"{text[:PRINTED_WIDTH]}..."


def pairs_of(terms: Terms | None) -> list[Any] | None:
    if terms is None:
        return None
    return [[_plain(key), coefficient] for key, coefficient in terms.items()]


def terms_from(pairs: list[Any]) -> Terms:
    return {_key(key): float(coefficient) for key, coefficient in pairs}


def _key(value: Any) -> Any:
    return tuple(map(_key, value)) if isinstance(value, list) else value


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist()) if value.dtype == object else value.tolist()
    if isinstance(value, ModelBuild):
        return value._asdict()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
