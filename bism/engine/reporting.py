"""From the state of a run to its result, whose larger parts are made only when they are read."""

import weakref
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from bism._ext.engine.ledger import Ledger
from bism._ext.engine.standings import Snapshot
from bism.engine.evaluations import Evaluations
from bism.engine.result import BaseResult, Result, StopReason, Terms
from bism.measuring import ModelBuild
from bism.problem import Direction
from bism.strings import Floats, Packed

ResultType = TypeVar("ResultType", bound=BaseResult)

NO_VALUE = "the function returned NaN or a missing value"


class RunState(NamedTuple):
    """All that a result is made from. The ledger, the builds and the calls are live."""

    ledger: Ledger
    signs: list[float]  # 1 to maximize and -1 to minimize, for each objective or for all
    seed: int
    costly: bool
    seconds: float
    stop_reason: StopReason | None
    builds: Iterable[ModelBuild]
    blocks: Callable[[], list[list[int]] | None]  # of variables
    terms: Callable[[], list[Terms] | None]  # in which larger is better
    terms_checked: Callable[[], int]
    lent: bool = False  # the result goes to `lend`, so it may read the live parts late


class Report:
    """The fields that all results share, by their names there."""

    def __init__(self, run: RunState, standings: Snapshot) -> None:
        ledger = run.ledger
        self._run, self._standings, self._given_signs = run, standings, run.signs
        self._space, self._dtype = ledger.space, ledger.dtype
        self._n_objectives = max(len(run.signs), ledger.sequence.outputs.n_objectives)
        self.evaluations, self.rejected = ledger.evaluations, ledger.rejected
        self.migrants, self.known, self.failures = ledger.migrants, ledger.known, ledger.failures
        self.last_failure = (ledger.skipped or NO_VALUE) if self.failures else None
        self.noisy, self.noise_noticed = standings.noisy, ledger.sequence.noise_noticed
        self.costly, self.seed = run.costly, run.seed
        self.seconds, self.stop_reason = run.seconds, run.stop_reason

    @classmethod
    def result(cls, kind: type[ResultType], run: RunState) -> ResultType | None:
        """None while there is no result."""
        standings = run.ledger.standings()
        snapshot = standings.snapshot()
        if snapshot is None or (run.ledger.evaluations and not standings.has_values):
            return None
        report = cls(run, snapshot)
        return kind._reading(report if run.lent else report.detached())

    def detached(self) -> Self:
        """Reads the parts that are live, so that the run may go on, or be freed."""
        for name in ("blocks", "polynomials", "terms_checked", "model_builds"):
            getattr(self, name)
        del self._run
        return self

    @cached_property
    def blocks(self) -> list[list[Any]] | None:
        blocks = self._run.blocks()
        if blocks is None or self._space.is_bits:
            return blocks
        return [[self._space.names[variable] for variable in block] for block in blocks]

    @cached_property
    def polynomials(self) -> list[Terms] | None:
        return self._run.terms()

    @cached_property
    def terms_checked(self) -> int | None:
        return None if self.polynomials is None else self._run.terms_checked()

    @cached_property
    def model_builds(self) -> list[ModelBuild]:
        return list(self._run.builds)

    @property
    def feasible(self) -> bool:
        return self._standings.feasible

    @cached_property
    def _answer(self) -> Packed:
        return self._standings.strings()

    @cached_property
    def _log(self) -> Evaluations:
        log = self._standings.log
        strings, values, feasible, numbers = log.arrays(self._space.n_bits, self._n_objectives)
        return Evaluations(strings, values * self._given_signs, feasible, numbers, log.total)

    def _values(self) -> Floats:
        return self._standings.values(self._n_objectives) * self._given_signs

    def _directions(self) -> tuple[Direction, ...]:
        signs = np.broadcast_to(self._given_signs, self._n_objectives)
        return tuple("maximize" if sign > 0 else "minimize" for sign in signs)

    def _terms(self) -> list[Terms] | None:
        if self.polynomials is None:
            return None
        names = self._space.names
        signs = np.broadcast_to(self._given_signs, len(self.polynomials)).tolist()
        return [
            {tuple(names[i] for i in key): sign * weight for key, weight in terms.items()}
            for sign, terms in zip(signs, self.polynomials, strict=True)
        ]


class SingleReport(Report):
    @property
    def x(self) -> Any:
        return self._space.points(self._answer, self._dtype)[0]

    @property
    def fitness(self) -> float:
        return self._standings.fitness * self._given_signs[0]

    @property
    def direction(self) -> Direction:
        return self._directions()[0]

    @property
    def history(self) -> list[tuple[int, float]]:
        sign = self._given_signs[0]
        return [(count, sign * value) for count, value in self._standings.history()]

    @property
    def n_samples(self) -> int | None:
        samples = self._standings.samples()
        return None if samples is None else int(samples[0][0])

    @property
    def stderr(self) -> float | None:
        samples = self._standings.samples()
        return None if samples is None else float(samples[1][0, 0])

    @property
    def terms(self) -> Terms | None:
        polynomials = self._terms()
        return polynomials[0] if polynomials else None


def single_result(run: RunState) -> Result | None:
    return SingleReport.result(Result, run)


def lend(make: Callable[[], BaseResult | None], call: Callable[[Any], object]) -> object:
    """Calls with the result of a `lent` state, if there is one. Only a kept result is completed."""
    if (result := make()) is None:
        return None
    report = weakref.ref(result.__dict__["_report"])
    try:
        return call(result)
    finally:
        del result
        if (kept := report()) is not None:
            kept.detached()
