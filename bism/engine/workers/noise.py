"""Keeps the copies of a function from drawing the same random numbers."""

import gc
import pickle
import random
import secrets
import sys
from collections.abc import Iterator
from time import perf_counter
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.random import BitGenerator, RandomState, SeedSequence

_GENERATORS = BitGenerator, RandomState, SeedSequence, random.Random
# Their code keeps no generator of the user's, but leads to every object in the process.
_NOT_FOLLOWED = sys.stdlib_module_names | {"numpy", "bism", "mohboa", "distributed"}

# How long other workers wait to hear whether the function draws noise. It covers a worker's start,
# and costs little beside an evaluation that takes longer.
EVIDENCE_SECONDS = 2.0
EVERY_GENERATOR = -1


class Evidence:
    """Which generators give a function noise, as the calling process learns it from the copies.

    A set of generators is a bit mask, over the order in which every copy finds them.
    """

    def __init__(self, function: object, noisy: bool) -> None:
        self.sources = EVERY_GENERATOR if noisy else 0
        self._first_draws = 0
        self._repeated = False  # some copy has been called twice
        in_doubt = not noisy and any(generators(function))
        self._give_up = perf_counter() + EVIDENCE_SECONDS if in_doubt else 0

    @property
    def awaited(self) -> bool:
        return perf_counter() < self._give_up

    def add(self, moved: int, first_call: bool, n_workers: int) -> None:
        """A first call may draw fixed data, so it counts only where copies get no second."""
        self._first_draws += bool(moved) and first_call
        self._repeated |= not first_call
        if not first_call or (self._first_draws > n_workers and not self._repeated):
            self.sources |= moved
        if self.sources or self._repeated or not moved:
            self._give_up = 0


class Streams:
    """The generators that one copy of a function can reach, and that other copies have too.

    One is seeded afresh only once it has moved, or is known to give noise. Till then it may be part
    of a fixed function: scikit-learn, for one, draws from copies of it.
    """

    def __init__(self, function: object) -> None:
        self.n_calls = 0
        self._function = function
        self._states: dict[Any, bytes] = {}
        self._fresh: set[Any] = set()
        self._find()

    def before_call(self, sources: int) -> None:
        if self.n_calls < 2:  # the first call may import or make more of them
            for place, generator in enumerate(list(self._states)):
                if sources >> place & 1:
                    self._reseed(generator)

    def after_call(self, look: bool) -> int:
        """Those that have moved since the last look."""
        self.n_calls += 1
        first, moved = self.n_calls == 1, 0
        if look or self.n_calls <= 2:
            for place, (generator, state) in enumerate(list(self._states.items())):
                if _state(generator) != state:
                    moved |= 1 << place
                    self._reseed(generator)
        if first:
            self._find()
        return moved

    def _find(self) -> None:
        shared = vars(np.random.mtrand)["_rand"], vars(random)["_inst"]
        for generator in *shared, *generators(self._function):
            self._states.setdefault(generator, _state(generator))

    def _reseed(self, generator: Any) -> None:
        if generator not in self._fresh:
            self._fresh.add(generator)
            try:
                _reseed(generator)
            except Exception as error:
                raise ValueError(
                    f"the function's {type(generator).__name__} cannot be seeded afresh, so every "
                    "worker would repeat its noise; use numpy.random.default_rng, or threads"
                ) from error
        self._states[generator] = _state(generator)


def generators(function: object) -> Iterator[Any]:
    """Those of numpy and `random` that it holds, closes over or names, however indirectly."""
    seen: dict[int, object] = {}
    waiting = [function]
    while waiting:
        if id(thing := waiting.pop()) in seen:
            continue
        seen[id(thing)] = thing
        kind = type(thing)  # isinstance would wake lazy proxies
        if issubclass(kind, _GENERATORS) and not issubclass(kind, random.SystemRandom):
            yield thing
        if not issubclass(kind, (RandomState, ModuleType, FrameType)):
            waiting += filter(gc.is_tracked, _parts(thing))


def _parts(thing: Any) -> list[Any]:
    if type(thing) is FunctionType:
        cells = gc.get_referents(*thing.__closure__ or ())
        parts = [*cells, thing.__defaults__, thing.__kwdefaults__, thing.__dict__]
        if _is_followed(thing.__globals__.get("__name__")):
            parts += _named(sorted(_names(thing.__code__)), thing.__globals__, cells)
        return parts
    if issubclass(type(thing), type):
        return [*vars(thing).values(), *thing.__bases__] if _is_followed(thing.__module__) else []
    return gc.get_referents(thing)


def _is_followed(module: object) -> bool:
    return str(module).partition(".")[0] not in _NOT_FOLLOWED


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _named(names: list[str], namespace: dict[str, Any], cells: list[Any]) -> list[Any]:
    """What the names stand for, as globals, as imports, or in any module among those."""
    found: list[Any] = [*cells, *map(namespace.get, names), *map(sys.modules.get, names)]
    modules = set()
    for thing in found:  # it grows
        if issubclass(type(thing), ModuleType) and thing not in modules:
            modules.add(thing)
            if _is_followed(thing.__name__):
                found += map(vars(thing).get, names)
    return found


def _state(generator: Any) -> bytes:
    if isinstance(generator, random.Random):
        return pickle.dumps(generator.getstate())
    if isinstance(generator, RandomState):
        return pickle.dumps(generator.get_state(legacy=False))
    return pickle.dumps(generator.state)


def _reseed(generator: Any) -> None:
    if isinstance(generator, random.Random):
        generator.seed(secrets.randbits(128))
    elif isinstance(generator, RandomState):
        kind = getattr(np.random, generator.get_state(legacy=False)["bit_generator"])
        generator.set_state(RandomState(kind()).get_state(legacy=False))
    elif isinstance(generator, BitGenerator):
        generator.state = type(generator)().state
    else:  # a SeedSequence gives the same seed as before, but other children
        generator.__init__(**generator.state | {"n_children_spawned": secrets.randbits(31)})
