"""What the shared keywords mean for one space and one run."""

import sys
from typing import Any

import numpy as np

from bism.engine.settings import STEERING, Limits, Options, checked
from bism.spaces import Space

TARGET_PATIENCE_FACTOR = 10  # whoever names a target knows that there is more to find
LEAST_PATIENT_BITS = 20


def checked_for(space: Space, several: bool, options: Options) -> Options:
    """As `checked`, with points packed. `several` says that there are several objectives."""
    options = checked(options)
    if (initial := options.get("initial")) is not None:
        options["initial"], _ = space.encode(initial, "initial")
    if (known := options.get("known")) is not None:
        options["known"] = _known(space, known)
    target = options.get("target")
    if target is not None and not several and np.size(target) != 1:
        raise ValueError("target must be one number, since bism takes one objective")
    if target is not None and several and np.shape(target)[1] < 2:
        raise ValueError(
            "target must be points with one value per objective, and at least two; "
            "use bism for one objective"
        )
    return options


def _known(space: Space, known: Any) -> tuple[Any, Any, Any]:
    """Packed strings, their values, and which are feasible if a table says so."""
    if hasattr(known, "keys"):
        from bism.engine.frames import from_frame

        return from_frame(space, known)
    if not isinstance(known, tuple | list) or len(known) != 2:
        raise TypeError(f"known must be (points, values) or a frame, not {known!r:.60}")
    strings, alone = space.encode(known[0], "known")
    return strings, [known[1]] if alone else known[1], None


def check_unchanged(options: Options, *earlier: Options) -> None:
    """Each steering keyword must be left out, or be as it was given or settled."""
    for name in STEERING:
        value: Any = options.get(name)
        if value is not None and not any(np.array_equal(value, each.get(name)) for each in earlier):  # type: ignore[arg-type]
            raise ValueError(f"{name} cannot change once the optimizer has started")
    had_none = earlier[0]["constraints"] is None
    if "constraints" in options and (options["constraints"] is None) != had_none:
        raise ValueError("constraints cannot change once the optimizer has started")


def limits_of(settings: Options, n_bits: int, patience_per_bit: int) -> Limits:
    """With no other limit, a run ends when it stalls."""
    budget, seconds = settings["max_evaluations"], settings["max_seconds"]
    patience = patience_per_bit * max(n_bits, LEAST_PATIENT_BITS)
    if settings["target"] is not None:
        patience *= TARGET_PATIENCE_FACTOR
    patience = settings["patience"] or (sys.maxsize if budget or seconds else patience)
    return Limits(budget or sys.maxsize, patience, settings["target"], seconds)
