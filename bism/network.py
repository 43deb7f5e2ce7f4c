"""hBOA's model: a Bayesian network with a decision tree or graph for each bit."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bism._ext.core.bits import unpack
from bism._ext.core.random import Random
from bism._ext.core.threads import thread_count
from bism._ext.network.graphs import Graphs
from bism._ext.network.learner import learn
from bism._ext.network.routing import log_likelihoods, refitted, sample
from bism._ext.population import MAX_STRINGS, as_population
from bism._ext.workspace import Workspace
from bism.checks import check_flag, check_int, check_real
from bism.seeds import Seed, random_from, resolve_seed
from bism.strings import Floats, Packed

MAX_NETWORK_BITS = 50_000  # the check for cycles then takes 625 MB

# Graphviz reads escapes such as \N, and entities such as &lt;, inside a quoted label.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n", "\r": "\\r"})


class Network:
    """What `learn_network` returns. Only `refit` changes it, and never a copy of it."""

    def __init__(self, graphs: Graphs) -> None:
        if not isinstance(graphs, Graphs):
            raise TypeError("a Network is made by learn_network(strings)")
        self._graphs = graphs

    def __copy__(self) -> Self:
        return type(self)(self._graphs)  # mohBOA copies one per cluster and generation

    @property
    def n_bits(self) -> int:
        return self._graphs.n_bits

    @property
    def parents(self) -> list[list[int]]:
        """For each bit, the sorted positions that it depends on."""
        return self._graphs.parents()

    @property
    def blocks(self) -> list[list[int]]:
        """The connected components, as sorted lists of positions."""
        return self._graphs.components()

    @property
    def leaves(self) -> list[list[tuple[int, int]]]:
        """For each bit, the zeros and ones counted in each of its leaves."""
        return self._graphs.leaves()

    def sample(
        self, n: int, *, seed: Seed = None, clamp: bool = False, n_threads: int | None = None
    ) -> NDArray[np.bool_]:
        """An (n, n_bits) array. A leaf with a zeros and b ones gives 1 with chance b / (a + b).

        `clamp` keeps that chance within [1 / n_bits, 1 - 1 / n_bits], so that no value is lost.
        """
        packed = self.sample_packed(n, random_from(seed), clamp=clamp, n_threads=n_threads)
        return unpack(packed, self.n_bits)

    def sample_packed(
        self, n: int, random: Random, *, clamp: bool = False, n_threads: int | None = None
    ) -> Packed:
        """`sample` for an optimizer: packed strings, from its own random stream."""
        n = check_int("n", n, 0, MAX_STRINGS)
        least = min(0.5, 1 / self.n_bits) if check_flag("clamp", clamp) else 0.0
        with Workspace("sampling") as workspace:
            return sample(workspace, self._graphs, random, n, least, thread_count(n_threads))

    def refit(self, strings: ArrayLike, *, n_threads: int | None = None) -> Self:
        """Keeps the structure, counts the leaves anew, and returns this network.

        A leaf that no string reaches takes its parent's counts.
        `copy.copy(network).refit(strings)` leaves `network` as it was, at no extra cost.
        """
        n_threads = thread_count(n_threads)
        with Workspace("refit") as workspace:
            population = as_population(strings, "strings", workspace, self.n_bits)
            self._graphs = refitted(workspace, self._graphs, population, n_threads)
        return self

    def log_likelihood(self, strings: ArrayLike, *, n_threads: int | None = None) -> Floats:
        """The natural logarithm of each string's probability.

        A leaf gives 1 with chance (b + 1) / (a + b + 2), so that no string is impossible.
        """
        n_threads = thread_count(n_threads)
        with Workspace("likelihood") as workspace:
            population = as_population(strings, "strings", workspace, self.n_bits)
            return log_likelihoods(workspace, self._graphs, population, n_threads)

    def to_dot(self, names: Iterable[object] | None = None) -> str:
        """The network in Graphviz's DOT language, with an arrow from each parent to its child."""
        labels = [str(name) for name in (range(self.n_bits) if names is None else names)]
        if len(labels) != self.n_bits:
            raise ValueError(f"names must hold {self.n_bits} names, not {len(labels)}")
        lines = [
            f'  {bit} [label="{label.translate(_DOT_ESCAPES)}"];'
            for bit, label in enumerate(labels)
        ]
        for child, parents in enumerate(self.parents):
            lines += (f"  {parent} -> {child};" for parent in parents)
        return "\n".join(["digraph network {", *lines, "}\n"])

    def __repr__(self) -> str:
        edges, leaves = sum(map(len, self.parents)), sum(map(len, self.leaves))
        return f"<Network of {self.n_bits} bits, {edges} edges and {leaves} leaves>"


def learn_network(
    population: ArrayLike,
    *,
    decision_graphs: bool = False,
    max_parents: int | None = None,
    penalty: float | None = None,
    seed: Seed = 0,
    n_threads: int | None = None,
) -> Network:
    """Learns a network from any table of 0 and 1, greedily, as hBOA does.

    A leaf with a zeros and b ones scores log2(a! b! / (a + b + 1)!) - `penalty`, which is
    log2(rows) / 2 by default. The split that gains most and closes no cycle is made, until none
    gains. With `decision_graphs`, two leaves of one bit may also merge. Ties are broken by a hash
    of the table and `seed`.
    """
    merges, key = check_flag("decision_graphs", decision_graphs), resolve_seed(seed) % 2**64
    most = MAX_NETWORK_BITS
    if max_parents is not None:
        most = min(most, check_int("max_parents", max_parents, 0))
    if penalty is not None:
        penalty = check_real("penalty", penalty, 0)
    n_threads = thread_count(n_threads)
    with Workspace("structure") as workspace:
        strings = as_population(population, "population", workspace, None, MAX_NETWORK_BITS)
        return Network(learn(workspace, strings, merges, most, penalty, key, n_threads))
