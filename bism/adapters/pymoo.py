"""The methods as a pymoo `Algorithm`, and pymoo's binary problems for `solve`."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from bism.adapters import RUN_KEYWORDS, refuse_keywords
from bism.api import METHODS, method_class
from bism.checks import check_choice, check_int
from bism.constrained import Constrained
from bism.extras import needs_extra
from bism.problem import Problem

with needs_extra("pymoo"):
    from pymoo.core import algorithm
    from pymoo.core import problem as problems
    from pymoo.core.individual import Individual, default_config
    from pymoo.core.population import Population
    from pymoo.core.termination import NoTermination
    from pymoo.util.display.single import SingleObjectiveOutput

_PYMOO_KEYWORDS = frozenset(inspect.signature(algorithm.Algorithm.__init__).parameters)
_EQUALITY_TOLERANCE = default_config()["cv_eq"]["eps"]


def as_problem(problem: Any) -> Problem:
    """The problem's objectives are minimized, and its constraints come from the same call."""
    dtype = _binary_dtype(problem)
    looped = isinstance(problem.elementwise_runner, problems.LoopedElementwiseEvaluation)
    return Problem(
        partial(_evaluate, problem, dtype),
        problem.n_var,
        "minimize" if problem.n_obj == 1 else ("minimize",) * problem.n_obj,
        name=problem.name(),
        vectorized=not (problem.elementwise and looped),
    )


class Algorithm(algorithm.Algorithm):  # type: ignore[misc]
    """A method for `pymoo.optimize.minimize`, on a binary problem with one objective.

    One pymoo generation is `pop_size` evaluations. Other keywords are pymoo's own (`seed`,
    `callback`, ...) or the method's (`batch_size`, `population_size`, `initial`, ...).
    With no termination, the run ends by the method's stall rule.
    """

    _methods: ClassVar[Mapping[str, str]] = METHODS
    _output: ClassVar[Any] = SingleObjectiveOutput
    termination: Any
    opt: Any

    def __init__(self, method: str = "hybrid", *, pop_size: int = 100, **keywords: Any) -> None:
        for_pymoo = {name: keywords.pop(name) for name in _PYMOO_KEYWORDS & set(keywords)}
        refuse_keywords(keywords, RUN_KEYWORDS | {"noisy"}, "pymoo")
        super().__init__(**{"output": self._output()} | for_pymoo)
        self.method = check_choice("method", method, self._methods)
        self.pop_size = check_int("pop_size", pop_size, 1)
        self.settings = keywords
        self._told = False

    def setup(self, problem: Any, **keywords: Any) -> Any:
        defaults: dict[str, Any] = {"dtype": _binary_dtype(problem)}
        if keywords.get("termination", self.termination) is None:
            keywords["termination"] = NoTermination()
        else:
            defaults["patience"] = 2**62
        super().setup(problem, **keywords)
        self.optimizer = method_class(self._methods, self.method)(
            problem.n_var,
            direction=as_problem(problem).direction,
            seed=self.seed,
            **defaults | self.settings,
        )
        return self

    def next(self) -> None:
        """A generation gathers several of the method's batches, which may be small."""
        if not self.is_initialized:
            self._initialize()
        batches = []
        room = self._room()
        while room and len(batch := self._ask(room)):
            self.evaluator.eval(self.problem, batch, algorithm=self)
            self._tell(batch)
            batches.append(batch)
            room -= len(batch)
        infills = np.concatenate([Population.empty(), *batches]).astype(object).view(Population)
        infills.set("n_gen", self.n_iter, "n_iter", self.n_iter)
        self._told = True
        self.advance(infills=infills)

    def _infill(self) -> Any:
        return self._ask(self._room())

    def _advance(self, infills: Any = None, **_: Any) -> None:
        if len(infills):
            if not self._told:
                self._tell(infills)
            self.pop = infills
        self._told = False
        if self.optimizer.finished:
            self.termination.terminate()

    _initialize_infill, _initialize_advance = _infill, _advance

    def _set_optimum(self) -> None:
        known = [*([] if self.opt is None else self.opt), *self.pop]
        by_string = {np.asarray(each.X, np.bool_).tobytes(): each for each in known}
        if (result := self.optimizer._result_or_none()) is None:  # every evaluation has failed
            self.opt = self.pop[:1]
        else:
            strings = np.atleast_2d(result.x).astype(np.bool_)
            self.opt = Population([by_string[string.tobytes()] for string in strings])

    def _room(self) -> int:
        budget = getattr(self.termination, "n_max_evals", None) or np.inf
        return int(max(1, min(self.pop_size, budget - self.evaluator.n_eval)))

    def _ask(self, most: int) -> Any:
        strings = self.optimizer.ask(most)
        batch = np.empty(len(strings), object)
        batch[:] = [Individual(X=string) for string in strings]
        return batch.view(Population)

    def _tell(self, batch: Any) -> None:
        each = batch.tolist()
        outputs = {"F": np.array([one.F for one in each])}
        if self.problem.has_constraints():
            outputs |= {name: np.array([one.get(name) for one in each]) for name in "GH"}
        self.optimizer.tell([one.X for one in each], _values(outputs))


def _binary_dtype(problem: Any) -> type:
    if not isinstance(problem, problems.Problem):
        raise TypeError(f"problem must be a pymoo Problem, not {problem!r}")
    if getattr(problem, "vars", None) is not None:
        raise ValueError("problem must give n_var, not vars: mixed variables are not taken")
    kind = np.dtype(bool if problem.vtype is None else problem.vtype).kind
    bounds = ((problem.xl, 0), (problem.xu, 1))
    if kind not in "biu" or not all(bound is None or np.all(bound == at) for bound, at in bounds):
        raise ValueError("problem must be binary: vtype bool or int, with xl=0 and xu=1")
    return bool if kind == "b" else int


def _evaluate(problem: Any, dtype: type, strings: NDArray[Any]) -> Any:
    given = strings.astype(dtype) if strings.dtype == np.bool_ else strings
    return _values(problem.evaluate(given, return_as_dictionary=True))


def _values(outputs: Mapping[str, Any]) -> Any:
    """pymoo's constraints hold at G <= 0 and H = 0, and ours at >= 0."""
    margins = []
    if "G" in outputs:
        margins.append(-outputs["G"])
    if "H" in outputs:
        margins.append(_EQUALITY_TOLERANCE - np.abs(outputs["H"]))
    return Constrained(outputs["F"], np.concatenate(margins, axis=-1)) if margins else outputs["F"]
