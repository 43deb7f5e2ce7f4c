"""The Gaussian process, straight from its definition."""

import numpy as np


def covariance(sizes, ordered, parameters, a, b):
    (decay, joint, additive, _, crowding), weights = parameters
    sizes = np.asarray(sizes)
    gaps = np.abs(a[:, None] - b) * np.where(np.array(ordered) & (sizes > 2), 16 / (sizes - 1), 1)
    apart = np.minimum(1, gaps) @ weights[:, 0] + 2 * gaps**2 / (gaps**2 + 64) @ weights[:, 1]
    counted = (sizes == 2) * (np.sum(sizes == 2) >= 10)
    ones = (a @ counted)[:, None] - b @ counted
    greatest = weights.sum(axis=0) @ [1, 2]
    together = joint * np.exp(-decay * apart - crowding * ones**2)
    return together + additive * (greatest - apart) + 0.01


def noisy_covariance(sizes, ordered, parameters, points):
    noise = parameters[0][3] * np.eye(len(points))
    return covariance(sizes, ordered, parameters, points, points) + noise


def posterior(sizes, ordered, parameters, points, targets, queries):
    """The means and deviations at the queries."""
    across = covariance(sizes, ordered, parameters, points, queries)
    solved = np.linalg.solve(noisy_covariance(sizes, ordered, parameters, points), across)
    prior = np.diag(covariance(sizes, ordered, parameters, queries, queries))
    return targets @ solved, np.sqrt(np.maximum(0, prior - (across * solved).sum(axis=0)))


def log_likelihood(sizes, ordered, parameters, points, targets):
    matrix = noisy_covariance(sizes, ordered, parameters, points)
    return -(targets @ np.linalg.solve(matrix, targets) + np.linalg.slogdet(matrix)[1]) / 2
