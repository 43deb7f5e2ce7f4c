"""Populations with a known linkage."""

import numpy as np


def chunks(n_strings, n_bits, size=5, noise=0.0, seed=0):
    """Aligned chunks of equal bits, of which a share `noise` is flipped."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 2, (n_strings, -(-n_bits // size)), dtype=bool)
    strings = np.ascontiguousarray(values.repeat(size, axis=1)[:, :n_bits])
    return strings ^ (rng.random(strings.shape) < noise) if noise else strings


def tangled(n_strings, n_bits, seed):
    """Each column is a constant, a coin, or a noisy function of up to three others."""
    rng = np.random.default_rng(seed)
    strings = rng.random((n_strings, n_bits)) < rng.choice([0, 0.1, 0.5, 0.5, 0.5, 1], n_bits)
    for bit in range(1, n_bits):
        a, b, c = strings[:, rng.integers(0, bit, 3)].T
        rules = [strings[:, bit], a, ~a, a & b, a | b | c, a & b | b & c | a & c, a & (b ^ c)]
        flips = rng.random(n_strings) < rng.choice([0, 0.03, 0.15])
        strings[:, bit] = rules[rng.integers(len(rules))] ^ flips
    return strings[:, rng.permutation(n_bits)]
