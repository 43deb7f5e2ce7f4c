"""Seeded runs, each known by a hash of the strings that it evaluates.

A change that steers a search changes its hashes. If that was meant, `python tests/pins.py`
writes the new ones to pins.json.
"""

import hashlib
import json
from pathlib import Path

import numpy as np

import bism
import mohboa

STORED = Path(__file__).with_name("pins.json")
N_BITS = 40
WEIGHTS = (np.arange(1, N_BITS + 1) * 37 % 41).astype(float)

METHODS = {
    "hybrid": (bism.Hybrid, {}),
    "bism": (bism.BISM, {}),
    "hboa": (bism.HBOA, {}),
    "bism paper": (bism.BISM.paper, {"population_size": 60}),
    "hboa paper": (bism.HBOA.paper, {"population_size": 60}),
    "front hybrid": (mohboa.Hybrid, {}),
    "front mohboa": (mohboa.MOHBOA, {}),
    "front mohboa paper": (mohboa.MOHBOA.paper, {"population_size": 60, "n_clusters": 2}),
}


def traps(x):
    ones = x.reshape(-1, 4).sum(axis=1)
    return float(np.where(ones == 4, 4, 3 - ones).sum())


def chain(x):
    return float(WEIGHTS[2:] @ ((x[:-2] + x[1:-1] * x[2:] + WEIGHTS[:-2]) % 2))


# Whole numbers throughout, so that the values are the same on any CPU.
CASES = {
    "traps": (lambda x, calls: traps(x), {}),
    "curved": (lambda x, calls: chain(x) ** 4, {}),
    "penalty": (lambda x, calls: float(x @ WEIGHTS - 90 * max(0, x.sum() - 9)), {}),
    "cheap limit": (lambda x, calls: chain(x), {"constraints": lambda x: 300 - x @ WEIGHTS}),
    "costly limit": (lambda x, calls: bism.Constrained(chain(x), 12.0 - x.sum()), {}),
    "noise": (lambda x, calls: traps(x) + calls * calls % 7, {"noisy": True}),
}
NAMES = [f"{method}: {case}" for method in METHODS for case in CASES]


def run_hash(name):
    method, case = name.split(": ")
    (build, settings), (function, options) = METHODS[method], CASES[case]
    digest, calls = hashlib.sha256(), iter(range(10**6))

    def recorded(x):
        digest.update(np.packbits(x).tobytes())
        value = function(x, next(calls))
        if not method.startswith("front"):
            return value
        other = float(x @ WEIGHTS[::-1])
        if isinstance(value, bism.Constrained):
            return bism.Constrained((value.values, -other), value.constraints)
        return value, -other

    optimizer = build(N_BITS, direction="maximize", seed=7, **settings)
    budget = 6000 if "hybrid" in method else 1500
    optimizer.run(recorded, **{"noisy": False, "dtype": int, "max_evaluations": budget} | options)
    return digest.hexdigest()[:16]


if __name__ == "__main__":
    STORED.write_text(json.dumps({name: run_hash(name) for name in NAMES}, indent=1) + "\n")
