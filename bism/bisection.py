"""The least population with which every run reaches the target, as both papers find it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from bism.api import METHODS, method_class
from bism.checks import check_callable, check_int
from bism.engine.result import BaseResult
from bism.problem import Problem
from bism.seeds import Seed, resolve_seed


class Trial(NamedTuple):
    """The runs at one size. They stop at the first failure, and the means are of the successes."""

    population_size: int
    successes: int
    evaluations: float | None
    seconds: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Bisection:
    """The least size that succeeded, with its runs' means. They are None if no size did."""

    population_size: int | None
    evaluations: float | None
    seconds: float | None
    seed: int
    trials: list[Trial]  # in the order tried
    results: list[Any]  # of the runs at `population_size`

    def __repr__(self) -> str:
        if self.population_size is None:
            largest = self.trials[-1].population_size
            return f"no population up to {largest:,} succeeded in every run, seed {self.seed}"
        return (
            f"population {self.population_size:,}: {self.evaluations:,.0f} evaluations in "
            f"{self.seconds:.3g} s, as the mean of {len(self.results)} runs, seed {self.seed}"
        )


def bisect(
    problem: Problem,
    method: str | Callable[..., Any] = "bism",
    *,
    runs: int = 10,
    start: int = 64,
    max_population: int = 100_000,
    seed: Seed = None,
    workers: int | None = None,
    on_trial: Callable[[Trial], object] | None = None,
    **settings: Any,
) -> Bisection:
    """The least `population_size`, within a tenth, at which `runs` of `runs` reach the target.

    `method` is "bism", "hboa", or what makes an optimizer, such as `bism.HBOA.paper` or
    `mohboa.MOHBOA`; `settings` go to it. The size doubles from `start` until every run succeeds,
    or halves while they do, and is then bisected. `workers` processes share the runs, which does
    not change the outcome.
    """
    if not isinstance(problem, Problem):
        raise TypeError(f"problem must be a bism.Problem, not {problem!r}")
    if problem.target is None and settings.get("target") is None:
        raise ValueError("target must be given, since the problem has none to judge a run by")
    for name in "population_size", "checkpoint":
        if name in settings:
            raise TypeError(f"{name} does not apply to a bisection")
    if isinstance(method, str):
        method = method_class({name: METHODS[name] for name in ("bism", "hboa")}, method)
    check_callable("method", method)
    runs, seed = check_int("runs", runs, 1, 10_000), resolve_seed(seed)
    max_population = check_int("max_population", max_population, 2)
    size: int | None = min(check_int("start", start, 2), max_population)
    seeds = (np.random.PCG64(seed).random_raw(runs) >> 16).tolist()
    failed, trials = 1, []
    best: Trial | None = None
    results: list[BaseResult] = []
    workers = 1 if workers is None else min(check_int("workers", workers, 1), runs)
    run = partial(_run, problem, method, settings)
    with _mapper(run, workers, bool(settings.get("noisy"))) as each:
        while size is not None:
            done = _until_failure(each([(size, seed) for seed in seeds]))
            trials.append(_summary(size, done))
            if on_trial is not None:
                on_trial(trials[-1])
            if len(done) == runs:
                best, results = trials[-1], done
            else:
                failed = size
            size = _next_size(failed, best and best.population_size, max_population)
    if best is None:
        return Bisection(None, None, None, seed, trials, [])
    return Bisection(best.population_size, best.evaluations, best.seconds, seed, trials, results)


def _next_size(failed: int, succeeded: int | None, most: int) -> int | None:
    if succeeded is None:
        return min(2 * failed, most) if failed < most else None
    return (failed + succeeded) // 2 if succeeded - failed > max(1, failed / 10) else None


def _run(
    problem: Problem, method: Callable[..., Any], settings: dict[str, Any], case: tuple[int, int]
) -> Any:
    size, seed = case
    optimizer = method(
        problem.n_bits, direction=problem.direction, population_size=size, seed=seed, **settings
    )
    return optimizer.run(problem)


def _until_failure(results: Iterable[BaseResult]) -> list[BaseResult]:
    return list(takewhile(lambda result: result.stop_reason == "target", results))


def _summary(size: int, results: list[BaseResult]) -> Trial:
    if not results:
        return Trial(size, 0, None, None)
    evaluations = fmean(result.evaluations for result in results)
    return Trial(size, len(results), evaluations, fmean(result.seconds for result in results))


@contextmanager
def _mapper(
    run: Callable[[Any], BaseResult], workers: int, noisy: bool
) -> Iterator[Callable[[list[Any]], Iterable[BaseResult]]]:
    """A lazy `map` of `run`, in this process or in others, so that a failure spares later runs."""
    if workers == 1:
        yield partial(map, run)
        return
    from bism.engine.workers.job import Task
    from bism.engine.workers.processes import Processes

    with closing(Processes(Task(run), workers)) as pool:
        yield partial(pool.map, noisy=noisy)
