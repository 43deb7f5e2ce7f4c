"""hBOA's learner and network, one string mask a leaf, with every move scored anew at each step."""

from itertools import combinations
from math import lgamma, log, log2

import numpy as np


def leaf_score(zeros, ones):
    return (lgamma(zeros + 1) + lgamma(ones + 1) - lgamma(zeros + ones + 2)) / log(2)


class Learner:
    """A move is ("split", bit, leaf, tested bit) or ("merge", bit, leaf, older leaf)."""

    def __init__(self, strings, merges=False, max_parents=None, penalty=None):
        self.strings = np.asarray(strings, dtype=bool)
        n_strings, n_bits = self.strings.shape
        self.merges = merges
        self.max_parents = n_bits if max_parents is None else max_parents
        self.penalty = log2(n_strings) / 2 if penalty is None else penalty
        self.nodes = [[np.ones(n_strings, bool)] for _ in range(n_bits)]
        self.origins = [[None] for _ in range(n_bits)]
        self.leaves = [[0] for _ in range(n_bits)]
        self.parents = [set() for _ in range(n_bits)]

    def counts(self, bit, mask):
        ones = np.count_nonzero(self.strings[:, bit] & mask)
        return np.count_nonzero(mask) - ones, ones

    def score(self, bit, *masks):
        return sum(leaf_score(*self.counts(bit, mask)) - self.penalty for mask in masks)

    def depends(self, bit, on):
        return bit == on or any(self.depends(parent, on) for parent in self.parents[bit])

    def gains(self):
        gains = {}
        for bit, nodes in enumerate(self.nodes):
            for test, column in enumerate(self.strings.T):
                if self.depends(test, on=bit) or len(self.parents[bit] | {test}) > self.max_parents:
                    continue
                for leaf in self.leaves[bit]:
                    after = self.score(bit, nodes[leaf] & ~column, nodes[leaf] & column)
                    gains["split", bit, leaf, test] = after - self.score(bit, nodes[leaf])
            for older, leaf in combinations(self.leaves[bit] if self.merges else [], 2):
                after = self.score(bit, nodes[leaf] | nodes[older])
                gains["merge", bit, leaf, older] = after - self.score(
                    bit, nodes[leaf], nodes[older]
                )
        return gains

    def apply(self, kind, bit, leaf, argument):
        nodes, leaves = self.nodes[bit], self.leaves[bit]
        leaves.remove(leaf)
        if kind == "split":
            self.parents[bit].add(argument)
            made = [nodes[leaf] & (self.strings[:, argument] == side) for side in (0, 1)]
        else:
            leaves.remove(argument)
            made = [nodes[leaf] | nodes[argument]]
        leaves += range(len(nodes), len(nodes) + len(made))
        nodes += made
        self.origins[bit] += [leaf] * len(made)

    def leaf_counts(self):
        return [[self.inherited(bit, leaf) for leaf in own] for bit, own in enumerate(self.leaves)]

    def inherited(self, bit, node):
        mask = self.nodes[bit][node]
        return (
            self.counts(bit, mask) if mask.any() else self.inherited(bit, self.origins[bit][node])
        )


def replayed(moves, strings):
    """The structure that `moves` made, holding other strings."""
    learner = Learner(strings)
    for move in moves:
        learner.apply(*move[:4])
    return learner


def probabilities(moves, fitted_to, strings, prior=0, least=0):
    counts, routed = replayed(moves, fitted_to).leaf_counts(), replayed(moves, strings)
    result = np.ones(len(strings))
    for bit, leaves in enumerate(routed.leaves):
        for leaf, (zeros, ones) in zip(leaves, counts[bit], strict=True):
            chance = np.clip((ones + prior) / (zeros + ones + 2 * prior), least, 1 - least)
            mask = routed.nodes[bit][leaf]
            result[mask] *= np.where(routed.strings[mask, bit], chance, 1 - chance)
    return result
