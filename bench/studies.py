"""Optuna objectives with the shapes of everyday studies. Each has a least value of 0."""

import math

import numpy as np
from optuna import Trial, TrialPruned


def branin(trial: Trial) -> float:
    x, y = trial.suggest_float("x", -5, 10), trial.suggest_float("y", 0, 15)
    valley = y - 5.1 / (4 * math.pi**2) * x**2 + 5 / math.pi * x - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10 - 0.397887


def ten_floats(trial: Trial) -> float:
    x = np.array([trial.suggest_float(f"x{i}", -5, 5) for i in range(10)])
    return float((np.cumsum(x - np.linspace(-3, 3.7, 10)) ** 2).mean())


def rippled(trial: Trial) -> float:
    x = np.array([trial.suggest_float(f"x{i}", -4, 6) for i in range(4)])
    return float((x**2 + 3 - 3 * np.cos(2 * np.pi * x)).sum())


def boosting(trial: Trial) -> float:
    """Mixed kinds, with a ridge between the rate and the number of trees."""
    rate = trial.suggest_float("rate", 1e-4, 1, log=True)
    trees = trial.suggest_int("trees", 10, 2000, log=True)
    depth = trial.suggest_int("depth", 1, 16)
    share = trial.suggest_float("share", 0.1, 1, step=0.05)
    decay = trial.suggest_float("decay", 1e-8, 10, log=True)
    loss = trial.suggest_categorical("loss", ["l1", "l2", "huber", "log"])
    policy = trial.suggest_categorical("policy", ["depth", "leaf", "oblivious"])
    return (
        math.log10(rate * trees / 12) ** 2
        + 0.1 * math.log10(rate / 0.02) ** 2
        + 0.3 * math.log2(depth / (9 if policy == "leaf" else 5)) ** 2
        + (share - 0.7) ** 2
        + 0.2 * max(0, math.log10(decay) + 2)
        + {"l1": 0.3, "l2": 0.1, "huber": 0, "log": 0.6}[loss]
        + 0.15 * (policy != "leaf")
    )


def three_models(trial: Trial) -> float:
    """Each model has parameters of its own, and the best one is the hardest to tune."""
    model = trial.suggest_categorical("model", ["linear", "forest", "kernel"])
    if model == "linear":
        return 0.5 + 0.02 * math.log10(trial.suggest_float("alpha", 1e-5, 1e2, log=True)) ** 2
    if model == "forest":
        depth, share = trial.suggest_int("depth", 2, 32), trial.suggest_float("share", 0, 1)
        return 0.25 + 0.1 * math.log2(depth / 12) ** 2 + (share - 0.3) ** 2
    cost = math.log10(trial.suggest_float("cost", 1e-3, 1e4, log=True))
    width = math.log10(trial.suggest_float("width", 1e-5, 10, log=True))
    return 1 - math.exp(-((cost + width + 1) ** 2 + 0.3 * (width + 3) ** 2) / 4)


def six_models(trial: Trial) -> float:
    model = trial.suggest_categorical("model", range(6))
    random = np.random.default_rng(model)
    loss = [0.3, 0.1, 0.4, 0, 0.2, 0.5][model]
    for i in range([2, 3, 4, 4, 3, 4][model]):
        weight, best = random.uniform(0.5, 3), random.uniform(0.1, 0.9)
        loss += weight * (trial.suggest_float(f"{model}.{i}", 0, 1) - best) ** 2
    return loss + 0.2 * (trial.suggest_categorical(f"{model}.kind", range(3)) != 1)


def options(trial: Trial) -> float:
    """Shared parameters, and four options that each bring one of their own."""
    loss = boosting(trial)
    for i, worth in enumerate([0.2, -0.1, 0.1, 0.3]):
        loss += max(0, worth)
        if trial.suggest_categorical(f"use{i}", [False, True]):
            loss += 2 * (trial.suggest_float(f"amount{i}", 0, 1) - 0.2 * i - 0.1) ** 2 - worth
    return loss


def layers(trial: Trial) -> float:
    """The number of layers decides how many parameters there are."""
    count = trial.suggest_int("layers", 1, 8)
    loss = (
        0.3 * abs(count - 4)
        + 0.2 * math.log10(trial.suggest_float("rate", 1e-5, 1, log=True) / 3e-3) ** 2
    )
    for layer in range(count):
        units = trial.suggest_int(f"units{layer}", 4, 512, log=True)
        kind = trial.suggest_categorical(f"kind{layer}", ["relu", "tanh", "gelu"])
        loss += (0.1 * (math.log2(units) - 8 + layer) ** 2 + 0.3 * (kind != "gelu")) / count
    return loss


def pruned_and_noisy(trial: Trial) -> float:
    final = boosting(trial) + abs(np.random.default_rng(trial.number).normal(0, 0.02))
    for step in range(5):
        trial.report(final + 1 / (1 + step), step)
        if trial.should_prune():
            raise TrialPruned
    return final


STUDIES = [
    branin,
    ten_floats,
    rippled,
    boosting,
    three_models,
    six_models,
    options,
    layers,
    pruned_and_noisy,
]
