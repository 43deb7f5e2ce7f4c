"""Compiled problems with several objectives. A test function's target is its true front."""

import numpy as np

from bism._ext.engine.objective import Objective
from bism._ext.problems.functions import OneMax, Traps
from bism.checks import check_choice, check_int, check_n_bits
from bism.problem import Direction, Problem
from bism.problems.functions import count_blocks, instance_generator, scrambling, trap_scores
from bism.problems.instances import knapsacks
from bism.problems.knapsacks import MAX_ITEMS, read_mo_knapsack
from bism.problems.text import FilePath, open_text
from bism.seeds import integers_below
from bism.strings import Floats

__all__ = ["dec3_invdec3", "knapsack", "onemax_zeromax", "read", "trap5_invtrap5"]


def _all_maximized(name: str, function: Objective, front: Floats | None = None) -> Problem:
    direction: Direction = "maximize"
    directions = (direction,) * function.n_objectives
    return Problem(function, function.n_bits, directions, target=front, name=name)


def _mirrored(name: str, function: Objective, first_objective: Floats) -> Problem:
    front = np.column_stack([first_objective, first_objective[::-1]])
    return _all_maximized(name, function, front)


def _mirrored_traps(
    name: str, n_bits: int, scramble: int | None, scores: list[int], divisor: int
) -> Problem:
    """On the front, every block is all zeros or all ones."""
    blocks = count_blocks(n_bits, len(scores) - 1)
    ones = np.arange(blocks + 1)
    function = Traps(*scrambling(n_bits, scramble), scores, divisor, True)
    return _mirrored(name, function, (ones * scores[-1] + (blocks - ones) * scores[0]) / divisor)


def onemax_zeromax(n_bits: int, *, scramble: int | None = None) -> Problem:
    """The number of ones and the number of zeros."""
    function = OneMax(*scrambling(n_bits, scramble), True)
    return _mirrored("onemax-zeromax", function, np.arange(n_bits + 1.0))


def dec3_invdec3(n_bits: int, *, scramble: int | None = None) -> Problem:
    """Deb and Goldberg's deceptive 3-bit function of the string and of its complement."""
    return _mirrored_traps("dec3-invdec3", n_bits, scramble, [9, 8, 0, 10], 10)


def trap5_invtrap5(n_bits: int, *, scramble: int | None = None) -> Problem:
    """Trap-5 of the string and of its complement."""
    return _mirrored_traps("trap5-invtrap5", n_bits, scramble, trap_scores(5), 1)


def knapsack(n_bits: int, n_objectives: int = 2, seed: int = 0) -> Problem:
    """Zitzler and Thiele's random knapsacks, each of them one objective and one constraint.

    Profits and weights are whole numbers from 10 to 100, and a capacity is half the weight.
    """
    n_bits = check_n_bits(n_bits)
    n_objectives = check_int("n_objectives", n_objectives, 1, MAX_ITEMS // n_bits)
    drawn = integers_below(91, 2 * n_objectives * n_bits, instance_generator("seed", seed))
    profits, weights = 10.0 + drawn.reshape(2, n_objectives, n_bits)
    function = knapsacks(profits, weights, weights.sum(axis=1) // 2)
    return _all_maximized("knapsack", function)


def read(path: FilePath, format: str | None = None) -> Problem:
    """The problem in a plain or compressed file of the one format, "mo-knapsack"."""
    if format is not None:
        check_choice("format", format, ["mo-knapsack"])
    with open_text(path) as text:
        return read_mo_knapsack(text)
