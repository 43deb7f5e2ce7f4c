"""hBOA's model: a Bayesian network with a decision tree or graph for each bit."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bism._ext.core.arithmetic import log2
from bism._ext.core.bits import unpack
from bism._ext.core.random import Random
from bism._ext.core.threads import thread_count
from bism._ext.network.graphs import Graphs
from bism._ext.network.learner import learn
from bism._ext.network.routing import log_likelihoods, refitted, sample
from bism._ext.population import MAX_STRINGS, Population, as_population
from bism._ext.workspace import Workspace
from bism.checks import check_flag, check_int, check_real
from bism.seeds import Seed, random_from, resolve_seed
from bism.strings import Floats, Packed

MAX_NETWORK_BITS = 50_000  # the check for cycles then takes 625 MB
USUAL_PENALTY_BITS = 2048  # past this, chance edges would be most of the network and of its time

# Graphviz reads escapes such as \N, and entities such as &lt;, inside a quoted label.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n", "\r": "\\r"})


class Network:
    """What `learn_network` returns. Only `refit` changes it, and never a copy of it."""

    def __init__(self, graphs: Graphs) -> None:
        if not isinstance(graphs, Graphs):
            raise TypeError("a Network is made by learn_network(strings)")
        self._graphs = graphs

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
        n, clamp = check_int("n", n, 0, MAX_STRINGS), check_flag("clamp", clamp)
        packed = sample_packed([self], [n], random_from(seed), clamp, thread_count(n_threads))
        return unpack(packed, self.n_bits)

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


def sample_packed(
    networks: list[Network], counts: list[int], random: Random, clamp: bool, n_threads: int
) -> Packed:
    """`sample` for an optimizer: packed strings from each network in turn, on its own stream."""
    least = min(0.5, 1 / networks[0].n_bits) if clamp else 0.0
    graphs = [network._graphs for network in networks]
    with Workspace("sampling") as workspace:
        return sample(workspace, graphs, counts, random, least, n_threads)


def refit_copy(network: Network, population: Population, n_threads: int) -> Network:
    """`refit` for an optimizer, which has checked its arguments."""
    with Workspace("refit") as workspace:
        return Network(refitted(workspace, network._graphs, population, n_threads))


def chance_penalty(n_bits: int, free_bits: int) -> float:
    """2 for each doubling past `free_bits`, since the best of many splits gains by chance alone."""
    return 2 * max(0, log2(n_bits / free_bits))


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
    log2(rows) / 2 by default, and 2 more for each doubling of the bits past 2,048. The split that
    gains most and closes no cycle is made, until none gains. With `decision_graphs`, two leaves of
    one bit may also merge. Ties are broken by a hash of the table and `seed`.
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
        if penalty is None and strings.n_bits > USUAL_PENALTY_BITS:
            penalty = log2(len(strings)) / 2 + chance_penalty(strings.n_bits, USUAL_PENALTY_BITS)
        return Network(learn(workspace, strings, merges, most, penalty, key, n_threads))
