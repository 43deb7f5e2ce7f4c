"""The peers that install from PyPI, run on one-string Python functions that they maximize."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

Function = Callable[[Any], float]


class Watch:
    """Wraps a function, and notes when its value first reaches the target."""

    def __init__(self, function: Function, target: float = np.inf) -> None:
        self.function = function
        self.threshold = target - 1e-12 * abs(target) if np.isfinite(target) else target
        self.calls = 0
        self.started = perf_counter()
        self.reached: tuple[float, float] | None = None  # evaluations, seconds

    def __call__(self, string: Any) -> float:
        value = self.function(string)
        self.calls += 1
        if value >= self.threshold and self.reached is None:
            self.reached = self.calls, perf_counter() - self.started
        return value


def run_gomea(watch: Watch, n_bits: int, budget: int, seed: int) -> None:
    import gomea

    class Fitness(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, objective_index: int, variables: Any) -> float:
            return watch(variables)

    fitness = Fitness(n_bits, value_to_reach=watch.threshold)
    tree = gomea.linkage.LinkageTree()  # gomea keeps no reference to it
    gomea.DiscreteGOMEA(
        fitness=fitness, linkage_model=tree, max_number_of_evaluations=budget, random_seed=seed
    ).run()


def run_pymoo_ga(watch: Watch, n_bits: int, budget: int, seed: int, population: int = 27) -> Any:
    """Uniform crossover, bit-flip mutation and no duplicates. Returns the string that it picks."""
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.ux import UniformCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling

    class Negated(Problem):
        def _evaluate(self, strings: Any, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
            # pymoo finishes its last generation; strings past the budget are not evaluated.
            out["F"] = [-watch(string) if watch.calls < budget else np.inf for string in strings]

    algorithm = GA(
        pop_size=population,
        sampling=BinaryRandomSampling(),
        crossover=UniformCrossover(),
        mutation=BitflipMutation(),
        eliminate_duplicates=True,
    )
    algorithm.setup(Negated(n_var=n_bits, vtype=bool), termination=("n_eval", budget), seed=seed)
    while algorithm.has_next() and watch.reached is None:
        algorithm.next()
    return algorithm.opt[0].X
