"""The default method on small budgets, real tasks, constraints and noise, beside pymoo's GA.

python -m bench.budgets [--only pbo features choose noise] [--seeds 9] [--first-seed 101]
"""

import argparse
from itertools import combinations
from typing import Any

import numpy as np

import bism
from bench.rivals import Function, Watch, run_pymoo

PBO_BITS = 100


def pbo_problem(number: int, seed: int) -> tuple[Function, float | None]:
    """A scrambled problem of the suite, and its optimum if that is known."""
    import ioh

    problem = ioh.get_problem(number, 1, PBO_BITS, ioh.ProblemClass.PBO)
    generator = np.random.default_rng([seed, number])
    order, mask = generator.permutation(PBO_BITS), generator.random(PBO_BITS) < 0.5
    # The suite's stated optima for these are not upper bounds.
    optimum = None if number in (18, 22, 25) else problem.optimum.y
    return lambda x: problem((x[order] ^ mask).astype(int).tolist()), optimum


def best_values(number: int, seed: int, ours: bool) -> list[float]:
    """The best value within 10 l and within 100 l evaluations, from one run."""
    function, optimum = pbo_problem(number, seed)
    values: list[float] = []
    watch = Watch(lambda x: values.append(value := function(x)) or value, optimum)
    if ours:
        bism.maximize(watch, PBO_BITS, seed=seed, max_evaluations=100 * PBO_BITS, target=optimum)
    else:
        run_pymoo(watch, PBO_BITS, 100 * PBO_BITS, seed)
    return [max(values[: 10 * PBO_BITS]), max(values)]


def pbo_medians(number: int, seeds: range, ours: bool) -> Any:
    return np.median([best_values(number, seed, ours) for seed in seeds], axis=0)


def pbo(seeds: range) -> None:
    import ioh

    print("| PBO problem | Ours at 10 l | GA | Ours at 100 l | GA |\n|---|---|---|---|---|")
    level = np.zeros(2, int)
    for number, name in ioh.problem.PBO.problems.items():
        ours, peer = pbo_medians(number, seeds, True), pbo_medians(number, seeds, False)
        level += ours >= peer
        print(f"| {name} | {ours[0]:.4g} | {peer[0]:.4g} | {ours[1]:.4g} | {peer[1]:.4g} |")
    print(f"Level or ahead on {level[0]} of 25 at 10 l, and on {level[1]} at 100 l")


def feature_tasks() -> dict[str, tuple[Function, int]]:
    from sklearn.datasets import load_breast_cancer, load_digits
    from sklearn.model_selection import cross_val_score
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.preprocessing import scale

    def task(model: Any, table: Any, labels: Any) -> tuple[Function, int]:
        def accuracy(mask: Any) -> float:
            return cross_val_score(model, table[:, mask], labels, cv=3).mean() if mask.any() else 0

        return accuracy, table.shape[1]

    cancer, diagnoses = load_breast_cancer(return_X_y=True)
    return {
        "breast cancer, nearest neighbours": task(KNeighborsClassifier(), scale(cancer), diagnoses),
        "digits, naive Bayes": task(GaussianNB(), *load_digits(return_X_y=True)),
    }


def features(seeds: range) -> None:
    for name, (accuracy, n_bits) in feature_tasks().items():
        ours = [bism.maximize(accuracy, n_bits, seed=s, max_evaluations=300).fitness for s in seeds]
        peer = [accuracy(run_pymoo(Watch(accuracy), n_bits, 300, s)) for s in seeds]
        print(
            f"Features ({name}), 300 evaluations: {np.median(ours):.4f}, GA {np.median(peer):.4f}"
        )


def choosing(seed: int) -> tuple[Function, float]:
    """Weights on 200 items, less overlaps among the best 30, and the optimum for 12 of them."""
    generator = np.random.default_rng(seed)
    weights = generator.uniform(1, 100, 200)
    best = np.argsort(-weights)[:30]
    pairs = best[generator.permutation(list(combinations(range(30), 2)))[:12]]
    overlaps = generator.uniform(10, 60, len(pairs))
    linked = np.unique(pairs)
    free = np.cumsum([0, *np.sort(np.delete(weights, linked))[::-1][:12]])
    subsets = (np.arange(2 ** len(linked))[:, None] >> np.arange(len(linked)) & 1).astype(bool)
    subsets = subsets[subsets.sum(axis=1) <= 12]
    both = subsets[:, np.searchsorted(linked, pairs)].all(axis=2)
    optimum = (subsets @ weights[linked] - both @ overlaps + free[12 - subsets.sum(axis=1)]).max()
    return lambda x: weights @ x - overlaps @ x[pairs].all(axis=1), optimum


def choose(seeds: range) -> None:
    limits = {"at most": lambda x: 12 - x.sum(), "exactly": lambda x: -abs(12 - x.sum())}
    for name, limit in limits.items():
        gaps = []
        for seed in seeds:
            value, optimum = choosing(seed)
            result = bism.maximize(value, 200, constraints=limit, seed=seed, max_evaluations=2000)
            gaps.append(1 - result.fitness / optimum)
        print(f"Choosing {name} 12 of 200: {np.median(gaps):.2%} short, at worst {max(gaps):.2%}")


def noisy_onemax(seed: int) -> tuple[Function, Function]:
    generator = np.random.default_rng(seed)
    wanted = generator.random(100) < 0.5

    def true_value(x: Any) -> float:
        return np.count_nonzero(x == wanted)

    return lambda x: true_value(x) + generator.normal(0, 2), true_value


def noise(seeds: range) -> None:
    ours, peer = [], []
    for seed in seeds:
        noisy, true_value = noisy_onemax(seed)
        result = bism.maximize(noisy, 100, noisy=True, seed=seed, max_evaluations=5000)
        ours.append(true_value(result.x))
        peer.append(true_value(run_pymoo(Watch(noisy), 100, 5000, seed)))
    print(f"Noisy onemax 100, true value at 5,000: {np.median(ours)}, GA {np.median(peer)}")


def main() -> None:
    parts = {part.__name__: part for part in (pbo, features, choose, noise)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--first-seed", type=int, default=101)
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](range(arguments.first_seed, arguments.first_seed + arguments.seeds))


if __name__ == "__main__":
    main()
