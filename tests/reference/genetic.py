"""Selection, replacement and clustering, written plainly. Lower standings are better."""

import math


def hamming(a, b):
    return sum(x != y for x, y in zip(a, b, strict=True))


def rank_space(strings, by_fitness, count, batch):
    """Winston's rank-space method with p = 1. `by_fitness` lists the candidates, fittest first."""
    chosen, rest = [by_fitness[0]], list(by_fitness[1:])
    while len(chosen) < count:
        closeness = dict.fromkeys(rest, 0.0)
        for i in rest:
            for j in chosen:
                closeness[i] += 1 / (hamming(strings[i], strings[j]) ** 2 + 1e-6)
        by_diversity = sorted(rest, key=closeness.get)
        ranked = sorted(by_diversity, key=lambda i: rest.index(i) + by_diversity.index(i))
        chosen += ranked[: min(batch, count - len(chosen))]
        rest = [i for i in rest if i not in chosen]
    return chosen


def restricted_tournament_outcomes(strings, n_members, replaces):
    """Every population that a window of all members can leave, however ties in distance fall."""
    outcomes = {tuple(range(n_members))}
    for child in range(n_members, len(strings)):
        following = set()
        for members in outcomes:
            distances = [hamming(strings[child], strings[member]) for member in members]
            for slot, distance in enumerate(distances):
                if distance == min(distances):
                    winner = child if replaces(child, members[slot], members) else members[slot]
                    following.add((*members[:slot], winner, *members[slot + 1 :]))
        outcomes = following
    return outcomes


def pareto_ranks(fitness, violation):
    """Fronts peeled one by one under Deb's constrained domination."""

    def dominates(i, j):
        if violation[i] or violation[j]:
            return violation[i] < violation[j]
        pairs = list(zip(fitness[i], fitness[j], strict=True))
        return all(a >= b for a, b in pairs) and any(a > b for a, b in pairs)

    ranks, rest, rank = [0] * len(fitness), set(range(len(fitness))), 0
    while rest:
        front = {j for j in rest if not any(dominates(i, j) for i in rest)}
        for i in front:
            ranks[i] = rank
        rest, rank = rest - front, rank + 1
    return ranks


def crowding(fitness, ranks, tie_order):
    """NSGA-II's distances over the multiset, for finite values."""
    distances = [0.0] * len(fitness)
    for rank in set(ranks):
        for column in zip(*fitness, strict=True):
            front = sorted((i for i in tie_order if ranks[i] == rank), key=column.__getitem__)
            span = column[front[-1]] - column[front[0]]
            distances[front[0]] = distances[front[-1]] = math.inf
            for before, i, after in zip(front, front[1:], front[2:], strict=False):
                distances[i] += (column[after] - column[before]) / span if span else 0
    return distances


def k_means(points, k, rounds):
    """Lloyd's algorithm from centres spread along the first coordinate. Returns the labels."""
    in_order = sorted(points, key=lambda point: point[0])
    centres = [in_order[int((c + 0.5) * len(points) / k)] for c in range(k)]

    def nearest(point):
        squares = [sum((a - b) ** 2 for a, b in zip(point, c, strict=True)) for c in centres]
        return squares.index(min(squares))

    for _ in range(rounds):
        labels = [nearest(point) for point in points]
        for c in set(labels):
            members = [point for point, label in zip(points, labels, strict=True) if label == c]
            centres[c] = [sum(column) / len(members) for column in zip(*members, strict=True)]
    return labels
