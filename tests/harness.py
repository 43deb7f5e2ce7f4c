"""Every method behind one interface, so that one test covers them all."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from runs import METHODS, PLAIN, class_of, trap

import bism


@dataclass(frozen=True)
class Method:
    """With several objectives it repeats the one value, so the front is the best string."""

    name: str  # one of METHODS
    paper: dict = field(default_factory=dict)

    @property
    def several(self):
        return self.name.startswith("mohboa")

    def optimizer(self, n_bits, direction="maximize", **options):
        build = class_of(self.name)
        build = build.paper if self.paper else build
        return build(n_bits, direction=direction, **PLAIN | self.paper | options)

    def values(self, value):
        if isinstance(value, bism.Constrained):
            return bism.Constrained(self.values(value.values), value.constraints)
        return np.stack([value, value], axis=-1) if self.several else value

    def function(self, function):
        return lambda strings: self.values(function(strings))

    def run(self, function, n_bits, direction="maximize", **options):
        if options.get("target") is not None:
            options["target"] = self.values(options["target"])
        return self.optimizer(n_bits, direction).run(self.function(function), **options)

    def fitness(self, result):
        return result.front[0, 0] if self.several else result.fitness

    def x(self, result):
        return result.x[0] if self.several else result.x


DEFAULTS = {name: Method(name) for name in METHODS}
PAPERS = {
    "bism.BISM.paper": Method("bism.BISM", {"population_size": 60}),
    "bism.HBOA.paper": Method("bism.HBOA", {"population_size": 60}),
    "mohboa.MOHBOA.paper": Method("mohboa.MOHBOA", {"population_size": 60, "n_clusters": 2}),
}
ALL = DEFAULTS | PAPERS

every_method = pytest.mark.parametrize("method", ALL.values(), ids=ALL)
every_default = pytest.mark.parametrize("method", DEFAULTS.values(), ids=DEFAULTS)


def traps(strings):
    return trap(strings, 4) * 1.0


def rugged(strings):
    """A value with little structure, so that no method is done with it quickly."""
    return np.sin(np.asarray(strings) @ np.sqrt(np.arange(2, 2 + np.shape(strings)[-1])) ** 3)


class Recorder:
    """A function that notes every string that it sees, and its value."""

    def __init__(self, function):
        self.function = function
        self.strings = []
        self.values = []

    def __call__(self, strings):
        values = self.function(strings)
        self.strings += [row.astype(bool).tobytes() for row in np.atleast_2d(strings)]
        self.values += np.atleast_1d(values).tolist()
        return values
