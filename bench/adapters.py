"""Each adapter beside the nearest peers, through the host library's own interface.

    python -m bench.adapters [pymoo] [optuna] [studies] [ioh] [sklearn] [digits]
        [--runs 5] [--scale 0.1]

Figures are medians over seeds. pymoo and Optuna run scrambled trap-5 on 40 bits, whose optimum
is 40, at equal evaluations. `studies` are the Optuna objectives of `bench.studies`, all to be
minimized, and `digits` selects among columns of which 26 are noise. `--scale` shrinks the budgets.
"""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from time import perf_counter
from typing import Any

import gomea
import ioh
import numpy as np
import optuna
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from sklearn.datasets import load_digits, make_classification
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier

import bism
from bench.studies import STUDIES
from bism.adapters.optuna import Sampler
from bism.adapters.pymoo import Algorithm
from bism.adapters.sklearn import FeatureSelector

N_BITS = 40
TRAP = bism.problems.trap(N_BITS, scramble=1)
# From a seed to the best value, the evaluations spent, and any further figures.
Runner = Callable[[int], tuple[float, ...]]


def compare(title: str, runners: Mapping[str, Runner], runs: int, *further: str) -> None:
    columns = [title, "best", "evaluations", *further, "us per evaluation"]
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name, runner in runners.items():
        rows = []
        for seed in range(1, runs + 1):
            start = perf_counter()
            figures = runner(seed)
            rows.append((*figures, (perf_counter() - start) * 1e6 / figures[1]))
        cells = " | ".join(f"{figure:,.6g}" for figure in np.median(rows, axis=0))
        print(f"| {name} | {cells} |", flush=True)


class PymooTrap(Problem):
    def __init__(self) -> None:
        super().__init__(n_var=N_BITS, xl=0, xu=1, vtype=bool)

    def _evaluate(self, x: Any, out: dict[str, Any]) -> None:
        out["F"] = -TRAP(x)


def bench_pymoo(runs: int, scale: float) -> None:
    def run(algorithm: Any, seed: int) -> tuple[float, ...]:
        found = minimize(PymooTrap(), algorithm, ("n_eval", int(10_000 * scale)), seed=seed)
        return -found.F[0], found.algorithm.evaluator.n_eval

    # The operators of pymoo's own example for binary variables.
    ga = GA(
        sampling=BinaryRandomSampling(), crossover=TwoPointCrossover(), mutation=BitflipMutation()
    )
    compare("pymoo", {"Algorithm": partial(run, Algorithm()), "GA": partial(run, ga)}, runs)


def bench_optuna(runs: int, scale: float) -> None:
    def objective(trial: optuna.Trial) -> float:
        return float(TRAP([trial.suggest_categorical(f"x{i}", (0, 1)) for i in range(N_BITS)]))

    def run(sampler: Any, seed: int) -> tuple[float, ...]:
        study = optuna.create_study(direction="maximize", sampler=sampler(seed=seed))
        study.optimize(objective, n_trials=int(2000 * scale))
        return study.best_value, len(study.trials)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    samplers = {
        "Sampler": Sampler,
        "Sampler(costly=False)": partial(Sampler, costly=False),
        "NSGAIISampler": optuna.samplers.NSGAIISampler,
        "TPESampler": optuna.samplers.TPESampler,
    }
    compare("Optuna", {name: partial(run, sampler) for name, sampler in samplers.items()}, runs)


def bench_studies(runs: int, scale: float) -> None:
    def run(objective: Any, sampler: Any, seed: int) -> tuple[float, ...]:
        study = optuna.create_study(sampler=sampler(seed=seed))
        study.optimize(objective, n_trials=int(50 * scale))
        early = study.best_value
        study.optimize(objective, n_trials=int(100 * scale))
        return study.best_value, len(study.trials), early

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    runners = {
        f"{objective.__name__}, {sampler.__name__}": partial(run, objective, sampler)
        for objective in STUDIES
        for sampler in (Sampler, optuna.samplers.TPESampler)
    }
    compare("Optuna study", runners, runs, "best after a third")


def bench_ioh(runs: int, scale: float) -> None:
    budget = int(200_000 * scale)

    def with_gomea(problem: Any, seed: int) -> None:
        class Function(gomea.fitness.BBOFitnessFunctionDiscrete):
            def objective_function(self, objective_index: int, variables: Any) -> float:
                return problem(variables.astype(np.int32))

        function = Function(problem.meta_data.n_variables, value_to_reach=problem.optimum.y - 1e-9)
        linkage = gomea.linkage.LinkageTree()
        gomea.DiscreteGOMEA(
            fitness=function,
            linkage_model=linkage,
            max_number_of_evaluations=budget,
            random_seed=seed,
        ).run()

    def with_bism(problem: Any, seed: int) -> None:
        bism.solve(problem, seed=seed, max_evaluations=budget)

    def run(number: int, solve: Any, seed: int) -> tuple[float, ...]:
        problem = ioh.get_problem(number, 1, 100, ioh.ProblemClass.PBO)
        solve(problem, seed)
        return problem.state.current_best.y, problem.state.evaluations

    for number, name in [(2, "LeadingOnes"), (20, "IsingTorus"), (24, "ConcatenatedTrap")]:
        solvers = {"solve": with_bism, "gomea": with_gomea}
        runners = {label: partial(run, number, solve) for label, solve in solvers.items()}
        compare(f"ioh {name} 100, to the optimum", runners, runs)


def bench_sklearn(runs: int, scale: float) -> None:
    """Forward selection of 6 features from 30 scores 165 subsets, so that is our budget too."""
    n_features, chosen, model = 30, 6, KNeighborsClassifier()
    subsets = sum(range(n_features - chosen + 1, n_features + 1))

    def run(selector: Any, spent: int, seed: int) -> tuple[float, ...]:
        data = make_classification(1200, n_features, n_informative=6, random_state=seed)
        x, held_x, y, held_y = train_test_split(*data, train_size=300, random_state=seed)
        if isinstance(selector, FeatureSelector):
            selector.set_params(random_state=seed)
        x = selector.fit_transform(x, y)
        held_out = model.fit(x, y).score(selector.transform(held_x), held_y)
        return cross_val_score(model, x, y).mean(), spent, held_out

    runners = {}
    for budget in (max(1, int(subsets * scale)), int(1000 * scale)):
        selector = FeatureSelector(model, max_features=chosen, max_evaluations=budget)
        runners[f"FeatureSelector, {budget}"] = partial(run, selector, budget)
    forward = SequentialFeatureSelector(model, n_features_to_select=chosen)
    runners["SequentialFeatureSelector"] = partial(run, forward, subsets)
    compare("scikit-learn", runners, runs, "held-out accuracy")


def bench_digits(runs: int, scale: float) -> None:
    """The noise is as wide as a pixel's range, so a nearest-neighbour model is better without."""
    pixels, labels = load_digits(return_X_y=True)

    def run(seed: int) -> tuple[float, ...]:
        noise = np.random.default_rng(seed).uniform(0, 16, (len(pixels), 26))
        selector = FeatureSelector(
            KNeighborsClassifier(), cv=3, max_evaluations=int(300 * scale), random_state=seed
        ).fit(np.hstack([pixels, noise]), labels)
        kept = selector.support_[: pixels.shape[1]].sum(), selector.support_[-26:].sum()
        return selector.best_score_, selector.result_.evaluations, *kept

    compare("digits", {"FeatureSelector": run}, runs, "pixels kept", "noise kept")


def main() -> None:
    parts = {
        "pymoo": bench_pymoo,
        "optuna": bench_optuna,
        "studies": bench_studies,
        "ioh": bench_ioh,
        "sklearn": bench_sklearn,
        "digits": bench_digits,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.runs, arguments.scale)


if __name__ == "__main__":
    main()
