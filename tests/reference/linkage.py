"""Equation 5 and Figure 3 of the first paper, as printed."""

import numpy as np


def simultaneity(strings):
    ones = np.asarray(strings, dtype=np.int64)
    zeros = 1 - ones
    matrix = (zeros.T @ zeros) * (ones.T @ ones) + (zeros.T @ ones) * (ones.T @ zeros)
    np.fill_diagonal(matrix, 0)
    return matrix


def acceptable(matrix, subset, alpha):
    inside, outside = [], []
    for b in subset:
        inside.append([matrix[b][j] for j in subset if j != b])
        outside.append([x for j, x in enumerate(matrix[b]) if j not in subset])
        if not min(inside[-1]) > max(outside[-1]):
            return False
    h_max, h_min, l_min = max(map(max, inside)), min(map(min, inside)), min(map(min, outside))
    return h_max - h_min < alpha * (h_max - l_min)


def partition(matrix, alpha):
    matrix = np.asarray(matrix).tolist()
    blocks = []
    for i, row in enumerate(matrix):
        if any(i in block for block in blocks):
            continue
        ranked = sorted((j for j in range(len(row)) if j != i), key=row.__getitem__, reverse=True)
        tried, best = {i}, {i}
        for j in ranked[:-1]:
            tried = tried | {j}
            if acceptable(matrix, tried, alpha):
                best = tried
        blocks.append(sorted(best))
    return blocks
