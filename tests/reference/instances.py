"""Each format's objective, read plainly from a well-formed text: (values, constraints)."""

import re
from fractions import Fraction


def rows(text):
    lines = (line.split() for line in text.split("\n%")[0].splitlines())
    return [words for words in lines if words and not words[0].startswith("c")]


def holds(clause, x):
    return any(x[abs(int(literal)) - 1] == (int(literal) > 0) for literal in clause)


def cnf(text, x):
    satisfied, clause = 0, []
    for word in (word for words in rows(text)[1:] for word in words):
        if word == "0":
            satisfied, clause = satisfied + holds(clause, x), []
        else:
            clause.append(word)
    return [satisfied], []


def wcnf(text, x):
    clauses, top = rows(text), float("inf")
    if clauses[0][0] == "p":
        header = clauses.pop(0)
        top = int(header[4]) if len(header) > 4 else top
    hard = [words for words in clauses if words[0] == "h" or int(words[0]) >= top]
    soft = [words for words in clauses if words[0] != "h" and int(words[0]) < top]
    cost = sum(int(words[0]) for words in soft if not holds(words[1:-1], x))
    return [cost], [-sum(not holds(words[1:-1], x) for words in hard)] if hard else []


def edges(text, skip, first):
    return [(int(i) - first, int(j) - first, float(w)) for i, j, w in rows(text)[skip:]]


def qubo(text, x):
    return [sum(q * x[i] * x[j] * (1 if i == j else 2) for i, j, q in edges(text, 1, 1))], []


def maxcut(text, x):
    return [sum(w for i, j, w in edges(text, 1, 1) if x[i] != x[j])], []


def ising(text, x):
    return [-sum(w * (2 * x[i] - 1) * (2 * x[j] - 1) for i, j, w in edges(text, 2, 0))], []


def total(numbers, x):
    return sum(number for number, bit in zip(numbers, x, strict=False) if bit)


def knapsack(text, x):
    _, capacity, *items = map(Fraction, text.split())
    return [float(total(items[::2], x))], [float(capacity - total(items[1::2], x))]


def mo_knapsack(text, x):
    def labelled(label, part):
        return [int(number) for number in re.findall(rf"{label}: *(\S+)", part)]

    parts = text.split("=")[1:]
    return (
        [total(labelled("profit", part), x) for part in parts],
        [labelled("capacity", part)[0] - total(labelled("weight", part), x) for part in parts],
    )
