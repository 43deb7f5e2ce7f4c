"""The peers that install from PyPI, run on one-string Python functions that they maximize."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

Function = Callable[[Any], Any]
REACHED = 1e30  # a disguised value at the target; gomea takes infinity for an error


class Watch:
    """Wraps a function, and notes when it first gives the target, or every point of a front.

    With `disguise`, the method sees what that makes of each string and value, until the target.
    """

    def __init__(self, function: Function, target: Any = None, disguise: Any = None) -> None:
        self.function, self.disguise = function, disguise
        self.several = np.ndim(target) == 2
        self.missing = {tuple(point) for point in target} if self.several else set()
        self.threshold = np.inf if target is None or self.several else target - 1e-12 * abs(target)
        self.aiming = target is not None
        self.calls = 0
        self.started = perf_counter()
        self.reached: tuple[int, float] | None = None  # evaluations, seconds

    def __call__(self, string: Any) -> Any:
        value = self.function(string)
        self.calls += 1
        if self.several:
            self.missing.discard(tuple(value))
        if self.aiming and (not self.missing if self.several else value >= self.threshold):
            self.aiming = False
            self.reached = self.calls, perf_counter() - self.started
        if self.disguise:
            return self.disguise(string, value) if self.aiming else REACHED
        return value


def run_gomea(watch: Watch, n_bits: int, budget: int, seed: int, seconds: float) -> None:
    import gomea

    class Fitness(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, objective_index: int, variables: Any) -> float:
            return watch(variables)

    fitness = Fitness(n_bits, value_to_reach=REACHED if watch.disguise else watch.threshold)
    tree = gomea.linkage.LinkageTree()  # gomea keeps no reference to it
    watch.started = perf_counter()
    gomea.DiscreteGOMEA(
        fitness=fitness,
        linkage_model=tree,
        max_number_of_evaluations=budget,
        max_number_of_seconds=seconds,
        random_seed=seed,
    ).run()


def run_pymoo(
    watch: Watch,
    n_bits: int,
    budget: int,
    seed: int,
    seconds: float = np.inf,
    population: int | None = None,
    n_objectives: int | None = None,
) -> Any:
    """A GA of 27 strings, or NSGA-II with 200 for a front. Returns the string that it picks."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.ux import UniformCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling

    n_objectives = n_objectives or (2 if watch.several else 1)

    class Negated(Problem):
        def _evaluate(self, strings: Any, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
            # pymoo finishes its last generation; strings past the budget are not evaluated.
            out["F"] = np.full((len(strings), n_objectives), 1e300)
            for row, string in enumerate(strings[: budget - watch.calls]):
                out["F"][row] = -watch(string)

    algorithm = (NSGA2 if n_objectives > 1 else GA)(
        pop_size=population or (200 if n_objectives > 1 else 27),
        sampling=BinaryRandomSampling(),
        crossover=UniformCrossover(),
        mutation=BitflipMutation(),
        eliminate_duplicates=True,
    )
    watch.started = perf_counter()
    problem = Negated(n_var=n_bits, n_obj=n_objectives, vtype=bool)
    algorithm.setup(problem, termination=("n_eval", budget), seed=seed)
    while algorithm.has_next() and not watch.reached and perf_counter() - watch.started < seconds:
        algorithm.next()
    return algorithm.opt[0].X
