"""Instruments: what a model costs to build, and how a population changes over a run."""

from collections.abc import Callable
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bism._ext.population import Population
from bism.checks import check_int, check_n_bits, check_real
from bism.engine.result import BaseResult
from bism.linkage import building_blocks
from bism.measuring import measure
from bism.methods.evolution import Evolutionary
from bism.network import learn_network
from bism.problem import Function
from bism.seeds import Seed, resolve_seed

MAX_CELLS = 2**31

MODELS: dict[str, Callable[..., object]] = {"blocks": building_blocks, "network": learn_network}


class ModelCost(NamedTuple):
    """The mean cost of one build. `model` is "blocks" (SMC + PAR) or "network"."""

    model: str
    n_bits: int
    n_strings: int
    seconds: float
    bytes_allocated: int
    peak_bytes: int


def aligned_chunks(
    n_bits: int, n_strings: int, chunk: int = 5, flip: float = 0.0, seed: Seed = None
) -> NDArray[np.bool_]:
    """The first paper's population: each run of `chunk` bits is all zeros or all ones.

    Each bit is then flipped with probability `flip`.
    """
    n_bits = check_n_bits(n_bits)
    n_strings = check_int("n_strings", n_strings, 1, MAX_CELLS // n_bits)
    chunk_of = np.arange(n_bits) // min(check_int("chunk", chunk, 1), n_bits)
    flip = check_real("flip", flip, 0, 1)
    generator = np.random.default_rng(resolve_seed(seed))
    values = generator.integers(0, 2, (n_strings, chunk_of[-1] + 1), dtype=np.bool_)
    strings = values.take(chunk_of, axis=1)
    if flip:
        for rows in np.array_split(strings, strings.size // 2**20 + 1):
            rows ^= generator.random(rows.shape, np.float32) < flip
    return strings


def profile_models(
    strings: ArrayLike, *, repeats: int = 10, seed: Seed = None, n_threads: int | None = None
) -> list[ModelCost]:
    """The cost of one SMC + PAR call and of one network build, each as the mean of `repeats`.

    Packing the strings is left out, and so is a first build that warms the caches.
    """
    repeats, seed = check_int("repeats", repeats, 1), resolve_seed(seed)
    population = strings if isinstance(strings, Population) else Population(strings)
    costs = []
    for model, build in MODELS.items():
        build(population, seed=seed, n_threads=n_threads)
        with measure() as builds:
            for repeat in range(repeats):
                build(population, seed=seed + repeat, n_threads=n_threads)
        _, *columns = zip(*builds, strict=True)
        seconds, allocated, peak = map(fmean, columns)
        size = population.n_bits, population.n_strings
        costs.append(ModelCost(model, *size, seconds, round(allocated), round(peak)))
    return costs


def run_with_snapshots(
    optimizer: Evolutionary[Any], function: Function, count: int = 4, **options: Any
) -> tuple[Any, dict[int, NDArray[Any]]]:
    """Runs BISM, hBOA or mohBOA, and keeps `count` populations from its first to its last.

    Returns the result, and the populations by the evaluations spent when each was first seen.
    """
    count = check_int("count", count, 2, 100)
    if not isinstance(optimizer, Evolutionary):
        raise TypeError(f"{type(optimizer).__name__} has no generations to take snapshots of")
    callback = options.pop("callback", None)
    kept: list[tuple[int, NDArray[Any]]] = []  # every `stride`th generation, then the latest
    generation, stride = -1, 1

    def look(result: BaseResult) -> object:
        nonlocal generation, stride
        population = optimizer.population
        if len(population) and not (kept and np.array_equal(population, kept[-1][1])):
            if kept and generation % stride:
                kept.pop()
            if len(kept) == 8 * count:
                kept[:], stride = kept[::2], 2 * stride
            kept.append((result.evaluations, population))
            generation += 1
        return callback and callback(result)

    result = optimizer.run(function, callback=look, **options)
    picks = np.linspace(0, len(kept) - 1, count if kept else 0).round().astype(int)
    return result, dict(kept[pick] for pick in picks)
