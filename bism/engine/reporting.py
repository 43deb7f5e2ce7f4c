"""From the state of a run to its result."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from bism._ext.engine.ledger import Ledger
from bism.engine.result import Result, StopReason, Terms
from bism.measuring import ModelBuild
from bism.strings import Floats


class RunState(NamedTuple):
    """All that a result is made from. The ledger, the builds and the two calls are live."""

    ledger: Ledger
    signs: list[float]  # 1 to maximize and -1 to minimize, for each objective or for all
    seed: int
    costly: bool
    seconds: float
    stop_reason: StopReason | None
    builds: Iterable[ModelBuild]
    blocks: Callable[[], list[list[int]] | None]
    terms: Callable[[], list[Terms] | None]  # in which larger is better


class Leading(NamedTuple):
    """The best strings' values, and the fields that every kind of result has."""

    values: Floats
    samples: list[int]
    errors: Floats
    thinned: bool
    shared: dict[str, Any]


def leading(run: RunState, history_sign: float) -> Leading | None:
    """None while there is no result."""
    ledger = run.ledger
    standings = ledger.standings()
    summary = standings.summary(ledger.dtype)
    if summary is None or (ledger.evaluations and not standings.has_values):
        return None
    x, values, samples, errors, feasible, thinned = summary
    if not values[0]:  # a rejected string, which the function never saw
        values = errors = [[np.nan] * max(1, ledger.sequence.outputs.n_objectives)]
        samples = []
    shared = {
        "x": x,
        "feasible": feasible,
        "evaluations": ledger.evaluations,
        "rejected": ledger.rejected,
        "migrants": ledger.migrants,
        "stop_reason": run.stop_reason,
        "seconds": run.seconds,
        "seed": run.seed,
        "history": [(count, history_sign * value) for count, value in standings.history],
        "blocks": run.blocks(),
        "model_builds": list(run.builds),
    }
    return Leading(np.array(values) * run.signs, samples, np.array(errors), thinned, shared)


def signed_terms(run: RunState) -> list[Terms] | None:
    polynomials = run.terms()
    if polynomials is None:
        return None
    signs = np.broadcast_to(run.signs, len(polynomials)).tolist()
    return [
        {bits: sign * coefficient for bits, coefficient in terms.items()}
        for sign, terms in zip(signs, polynomials, strict=True)
    ]


def single_result(run: RunState) -> Result | None:
    if (best := leading(run, run.signs[0])) is None:
        return None
    polynomials = signed_terms(run)
    return Result(
        x=best.shared.pop("x")[0],
        fitness=float(best.values[0, 0]),
        n_samples=best.samples[0] if best.samples else None,
        stderr=float(best.errors[0, 0]) if best.samples else None,
        terms=polynomials[0] if polynomials else None,
        **best.shared,
    )
