"""learn_network beside pyAgrum's greedy hill climbing, on one thread.

    python -m bench.network [--bits 500] [--noise 0 0.06]

Both learn from 3 l strings of aligned 5-bit chunks, with a share of the bits flipped, and are
scored on as many fresh ones. pyAgrum keeps its default score, and is timed on the structure
alone, without reading its table. Its probabilities get the same add-one smoothing as ours.
"""

import argparse
from time import perf_counter
from timeit import repeat

import numpy as np
import pandas as pd
import pyagrum
from numpy.typing import NDArray

import bism
from bism.profiling import aligned_chunks

HEADER = """\
| l | flipped | pyAgrum | learn_network | faster | peak | held-out log-likelihood \
| pyAgrum's | better by |
|---|---|---|---|---|---|---|---|---|"""


def greedy_parents(strings: NDArray[np.bool_]) -> tuple[list[list[int]], float]:
    """pyAgrum's structure, and the seconds it took."""
    learner = pyagrum.BNLearner(pd.DataFrame(strings.astype(int)).add_prefix("x"))
    learner.setNumberOfThreads(1)
    learner.useGreedyHillClimbing()
    started = perf_counter()
    graph = learner.learnDAG()
    seconds = perf_counter() - started
    return [sorted(graph.parents(bit)) for bit in range(strings.shape[1])], seconds


def table_log_likelihood(
    parents: list[list[int]], strings: NDArray[np.bool_], held_out: NDArray[np.bool_]
) -> float:
    """The mean over `held_out`, with a full table of probabilities for each bit."""
    total = 0.0
    for bit, own in enumerate(parents):
        family, weights = [bit, *own], 1 << np.arange(len(own) + 1)
        counts = 1 + np.bincount(strings[:, family] @ weights, minlength=2 << len(own))
        cells = held_out[:, family] @ weights
        total += np.log(counts[cells] / (counts[cells] + counts[cells ^ 1])).mean()
    return total


def table_row(n_bits: int, noise: float) -> str:
    strings, held_out = np.split(aligned_chunks(n_bits, 6 * n_bits, flip=noise, seed=1), 2)
    ours = min(repeat(lambda: bism.learn_network(strings, n_threads=1), number=1, repeat=10))
    with bism.measure() as builds:
        score = bism.learn_network(strings, n_threads=1).log_likelihood(held_out).mean()
    parents, theirs = greedy_parents(strings)
    their_score = table_log_likelihood(parents, strings, held_out)
    return (
        f"| {n_bits} | {noise:.0%} | {theirs:.2f} s | {ours * 1e3:.2f} ms | {theirs / ours:,.0f}x "
        f"| {builds[0].peak_bytes / 1e6:.2f} MB | {score:.2f} | {their_score:.2f} "
        f"| {1 - score / their_score:+.2%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bits", type=int, nargs="+", default=[500])
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.06])
    arguments = parser.parse_args()
    pyagrum.setNumberOfThreads(1)
    print(f"Body: {bism.simd_body()}. pyAgrum {pyagrum.__version__}.\n\n{HEADER}")
    for n_bits in arguments.bits:
        for noise in arguments.noise:
            print(table_row(n_bits, noise), flush=True)


if __name__ == "__main__":
    main()
