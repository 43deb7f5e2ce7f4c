"""A method behind pymoo's own interface."""

import copy
import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import moocore
import numpy as np
from pymoo.core import algorithm
from pymoo.core.individual import Individual
from pymoo.core.population import Population
from pymoo.core.termination import NoTermination
from pymoo.util.display.single import SingleObjectiveOutput

from bism.adapters import RUN_KEYWORDS, refuse_keywords
from bism.adapters.pymoo.problems import as_problem, for_pymoo, margins_of, space_of, values_of
from bism.api import METHODS, method_class
from bism.checks import check_choice, check_int
from bism.methods.hybrid import is_costly
from bism.spaces import as_space

_PYMOO_KEYWORDS = frozenset(inspect.signature(algorithm.Algorithm.__init__).parameters)


@dataclass
class _Batch:
    points: dict[Any, Any]  # by individual, as they were given out, until they are told
    answered: bool = False


class Algorithm(algorithm.Algorithm):  # type: ignore[misc]
    """A method for `pymoo.optimize.minimize`, on a discrete problem with one objective.

    One pymoo generation is `pop_size` evaluations. Other keywords are pymoo's own (`seed`,
    `callback`, ...) or the method's (`batch_size`, `population_size`, `initial`, ...).
    With no termination, the run ends by the method's stall rule.
    """

    _methods: ClassVar[Mapping[str, str]] = METHODS
    _output: ClassVar[Any] = SingleObjectiveOutput
    termination: Any
    opt: Any
    pop: Any

    def __init__(self, method: str = "hybrid", *, pop_size: int = 100, **keywords: Any) -> None:
        pymoos = {name: keywords.pop(name) for name in _PYMOO_KEYWORDS & set(keywords)}
        refuse_keywords(keywords, RUN_KEYWORDS, "pymoo")
        if keywords.get("noisy"):
            raise TypeError(
                "noisy is not taken here, because pymoo reports single values; use solve"
            )
        super().__init__(**{"output": self._output()} | pymoos)
        self.method = check_choice("method", method, self._methods)
        self.pop_size = check_int("pop_size", pop_size, 1)
        self.settings = keywords
        self._told = False
        self._out: list[_Batch] = []  # given out by `ask`, oldest first

    def setup(self, problem: Any, **keywords: Any) -> Any:
        self._space = space_of(problem)
        defaults: dict[str, Any] = {"noisy": False}
        if keywords.get("termination", self.termination) is None:
            keywords["termination"] = NoTermination()
        else:
            defaults["patience"] = sys.maxsize
        super().setup(problem, **keywords)
        if self.method == "hybrid":
            generations = getattr(self.termination, "n_max_gen", None) or np.inf
            budget = min(self._budget(), generations * self.pop_size)
            defaults["costly"] = is_costly(
                None if budget == np.inf else int(budget), as_space(self._space)
            )
        settings = defaults | self.settings
        # A costly run would make up any number asked for, but it learns most from few at a time.
        self._most = (settings.get("batch_size") or 1) if settings.get("costly") else sys.maxsize
        self.optimizer = method_class(self._methods, self.method)(
            self._space,
            direction=as_problem(problem).direction,
            seed=self.seed,
            **settings,
        )
        return self

    def next(self) -> None:
        """A generation gathers several of the method's batches, which may be small."""
        if not self.is_initialized:
            self._initialize()
        individuals: list[Any] = []
        room = self._room()
        while len(individuals) < room and len(batch := self._ask(room - len(individuals))):
            self.evaluator.eval(self.problem, batch, algorithm=self)
            self._tell(batch)
            individuals += batch.tolist()
        infills = _population(individuals)
        infills.set("n_gen", self.n_iter, "n_iter", self.n_iter)
        self._told = True
        self.advance(infills=infills)

    def _infill(self) -> Any:
        for batch in self._out:
            if batch.answered and batch.points:  # the user's loop has dropped these
                self.optimizer.tell(list(batch.points.values()), [np.nan] * len(batch.points))
        self._out = [batch for batch in self._out if not batch.answered]
        infills = self._ask(self._room())
        self._out.append(_Batch({each: copy.copy(each.X) for each in infills}))
        return infills

    def _advance(self, infills: Any = None, **_: Any) -> None:
        infills = _population([] if infills is None else Population.merge(None, infills).tolist())
        if not self._told:
            self._answer(infills.tolist())
            self._tell(infills)
        if len(infills):
            self.pop = infills
        self._told = False
        if self.optimizer.finished:
            self.termination.terminate()

    _initialize_infill, _initialize_advance = _infill, _advance

    def _answer(self, individuals: list[Any]) -> None:
        """A point that the user's loop has repaired is worth what its repair is."""
        touched = [batch for batch in self._out if batch.points.keys() & individuals]
        for batch in touched or [batch for batch in self._out if not batch.answered][:1]:
            batch.answered = True
            if told := [each for each in individuals if each in batch.points]:
                points = [batch.points.pop(each) for each in told]
                self.optimizer.tell(points, values_of(self._outputs(told)))

    def _set_optimum(self) -> None:
        """The best of all that pymoo has evaluated. Among equals, the earliest."""
        known = [each for part in (self.opt, self.pop) if part is not None for each in part]
        if not known:
            return
        outputs = self._outputs(known)
        violations = np.maximum(0, -margins_of(outputs)).sum(axis=1)
        violations[np.isnan(outputs["F"]).any(axis=1)] = np.nan
        if np.isnan(violations).all():
            best = np.array([0])
        else:
            best = np.flatnonzero(violations == np.nanmin(violations))
            values = outputs["F"][best]
            several = self.problem.n_obj > 1
            best = best[moocore.is_nondominated(values) if several else [values.argmin()]]
        self.opt = _population([known[index] for index in best])

    def _budget(self) -> float:
        return getattr(self.termination, "n_max_evals", None) or np.inf

    def _room(self) -> int:
        return int(max(1, min(self.pop_size, self._budget() - self.evaluator.n_eval)))

    def _ask(self, most: int) -> Any:
        points = self.optimizer.ask(min(most, self._most))
        if not len(points):  # some are still out
            points = self.optimizer.ask(1, wait=False)
        return _population([Individual(X=for_pymoo(self.problem, point)) for point in points])

    def _tell(self, batch: Any) -> None:
        if individuals := batch.tolist():
            points = [self._on_grid(each.X) for each in individuals]
            self.optimizer.tell(points, values_of(self._outputs(individuals)))

    def _on_grid(self, point: Any) -> Any:
        """A user's repair may have moved a Real off its grid."""
        if not isinstance(self._space, dict):
            return point
        return point | {
            name: grid[min(np.searchsorted(grid, point[name]), len(grid) - 1)]
            for name, grid in self._space.items()
            if isinstance(grid, np.ndarray)
        }

    def _outputs(self, individuals: list[Any]) -> dict[str, Any]:
        counts = {"F": True, "G": self.problem.n_ieq_constr, "H": self.problem.n_eq_constr}
        names = [name for name, count in counts.items() if count]
        return {name: np.array([getattr(each, name) for each in individuals]) for name in names}


class _Population(Population):  # type: ignore[misc]
    """pymoo stacks the individuals' strings into a plain array, whose bools would not count."""

    def get(self, *names: str, to_numpy: bool = True, **keywords: Any) -> Any:
        found = super().get(*names, to_numpy=to_numpy, **keywords)
        if not (to_numpy and "X" in names and len(self) and isinstance(self[0].X, np.ndarray)):
            return found
        columns = [found] if len(names) == 1 else list(found)
        columns[names.index("X")] = columns[names.index("X")].view(type(self[0].X))
        return columns[0] if len(names) == 1 else tuple(columns)


def _population(individuals: list[Any]) -> Any:
    population = np.empty(len(individuals), object)
    population[:] = individuals
    return population.view(_Population)
