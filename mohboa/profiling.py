"""Where a mohBOA run spends its time and bytes."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bism.measuring import measure
from bism.problem import Problem
from mohboa.clustered import MOHBOA
from mohboa.result import Result

STEPS = ("ranking", "clustering", "structure", "refit", "sampling", "replacement")


class StepCost(NamedTuple):
    """All the calls of one step. `peak_bytes` is the largest of theirs."""

    calls: int
    seconds: float
    bytes_allocated: int
    peak_bytes: int


class RunProfile(NamedTuple):
    """A run's result, and the cost of each of its `STEPS`."""

    result: Result
    steps: dict[str, StepCost]

    @property
    def other_seconds(self) -> float:
        """The time outside the steps: evaluation, selection and the engine."""
        return self.result.seconds - sum(cost.seconds for cost in self.steps.values())


def profile_run(
    problem: Problem, method: Callable[..., MOHBOA] = MOHBOA, **settings: Any
) -> RunProfile:
    """Solves `problem` with `MOHBOA` or `MOHBOA.paper`, and splits the cost by step."""
    optimizer = method(problem.n_bits, direction=problem.direction, **settings)
    with measure(all_steps=True) as calls:
        result = optimizer.run(problem)
    steps = {}
    for step in STEPS:
        own = [call for call in calls if call.kind == step]
        steps[step] = StepCost(
            len(own),
            sum(call.seconds for call in own),
            sum(call.bytes_allocated for call in own),
            max((call.peak_bytes for call in own), default=0),
        )
    return RunProfile(result, steps)
