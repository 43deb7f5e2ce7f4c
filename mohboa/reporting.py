"""From the state of a run with several objectives to its result."""

import numpy as np

from bism.engine.reporting import RunState, leading, signed_terms
from mohboa.result import Result


def front_result(run: RunState) -> Result | None:
    if (best := leading(run, 1)) is None:
        return None
    signs = np.broadcast_to(run.signs, best.values.shape[1])
    return Result(
        front=best.values,
        directions=tuple("maximize" if sign > 0 else "minimize" for sign in signs),
        thinned=best.thinned,
        n_samples=np.array(best.samples) if best.samples else None,
        stderr=best.errors if best.samples else None,
        terms=signed_terms(run),
        **best.shared,
    )
