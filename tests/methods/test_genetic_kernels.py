from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import genetic

from bism._ext.core.bits import unpack
from bism._ext.genetic.ordering import best_first, grade
from bism._ext.genetic.replacement import restricted_tournament
from bism._ext.genetic.selection import rank_space, tournament
from bism._ext.variation import block_crossover, mutate
from bism._ext.workspace import Workspace
from bism.seeds import random_from
from bism.strings import pack_strings

seeds = st.integers(0, 2**32)
lengths = st.sampled_from([1, 5, 63, 64, 65, 200])


def ints(values):
    return np.array(values, np.intc)


def packed(strings):
    return pack_strings(strings, "strings")


def space():
    return Workspace("test")


def graded(values, violation=None):
    violation = np.zeros(len(values)) if violation is None else np.array(violation, float)
    return grade(np.array(values, float)[:, None], violation, space())[0].tolist()


@given(st.lists(st.integers(-20, 20), min_size=1, max_size=200))
def test_grades_count_the_distinct_better_values(values):
    assert graded(values) == [len({v for v in values if v > value}) for value in values]


def test_grades_ignore_rounding_and_nothing_more():
    values = [np.inf, 1e308, 0.1 + 0.2, 0.3, 0.3 - 1e-12, -1e308, -np.inf, -np.inf]
    assert graded(values) == [0, 1, 2, 2, 3, 4, 5, 5]


def test_infeasible_strings_are_graded_last_by_violation():
    assert graded([9, -np.inf, 5, 7, -np.inf], [2, 0, 1, 1, np.inf]) == [6, 0, 5, 5, 7]


def test_best_first_shuffles_ties():
    orders = {tuple(best_first(ints([4, 0, 4, 9]), random_from(s), space())) for s in range(20)}
    assert orders == {(1, 0, 2, 3), (1, 2, 0, 3)}


@pytest.mark.parametrize("count", [1, 2, 7, 100])
def test_tournaments_pick_each_string_in_proportion_to_those_it_beats(count):
    random, standings = random_from(1), np.arange(count, dtype=np.intc)
    winners = np.concatenate([tournament(standings, random, space()) for _ in range(2000)])
    expected = np.linspace(2, 0, count) if count > 1 else [1]
    assert np.bincount(winners, minlength=count) / 2000 == pytest.approx(expected, abs=0.07)


def test_rank_space_on_the_worked_example():
    rows = ["111100", "111100", "111101", "110000", "000011", "001111"]
    strings = packed([[int(bit) for bit in row] for row in rows])
    survivors = rank_space(strings, ints(range(6)), 3, 2, 1, random_from(0), space())
    assert survivors.tolist() == [0, 4, 3]


@given(seeds, lengths, st.integers(1, 45), st.integers(1, 40))
def test_rank_space_equals_the_plain_version(seed, n_bits, count, batch):
    rng = np.random.default_rng(seed)
    strings = (rng.random((2 * count, n_bits)) < 0.2).tolist()
    standings = ints(rng.permutation(2 * count))
    survivors = rank_space(packed(strings), standings, count, batch, 1, random_from(0), space())
    by_fitness = np.argsort(standings).tolist()
    assert survivors.tolist() == genetic.rank_space(strings, by_fitness, count, batch)


def test_rank_space_walks_down_the_list_with_probability_p():
    strings, random = packed(np.zeros((5, 3))), random_from(1)
    picks = [rank_space(strings, ints(range(5)), 3, 2, 0.6, random, space()) for _ in range(4000)]
    assert all(len(set(survivors)) == 3 for survivors in picks)
    shares = np.bincount([survivors[1] for survivors in picks]) / 4000
    assert shares == pytest.approx([0, 0.6, 0.24, 0.096, 0.064], abs=0.025)


def test_rank_space_needs_memory_linear_in_the_population():
    random, workspace = random_from(1), space()
    rank_space(random.strings(8000, 64), ints(range(8000)), 4000, 667, 1, random, workspace)
    assert workspace.peak_bytes < 250 * 8000


@given(seeds, lengths)
def test_crossover_swaps_whole_blocks_independently(seed, n_bits):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 1 + n_bits // 2, n_bits)
    blocks = [rng.permutation(np.flatnonzero(labels == label)).tolist() for label in set(labels)]
    mothers = rng.random((400, n_bits)) < 0.5
    parents = np.stack([mothers, ~mothers], axis=1).reshape(800, n_bits)
    rows = block_crossover(packed(parents), blocks, n_bits, random_from(seed), space())
    children = unpack(rows, n_bits)
    assert np.array_equal(rows, packed(children))
    assert np.array_equal(children[::2], ~children[1::2])
    swapped = children[::2] ^ mothers
    assert all((swapped[:, block] == swapped[:, block[:1]]).all() for block in blocks)
    coins = 2.0 * swapped[:, [block[0] for block in blocks]] - 1
    assert np.abs(coins.mean(axis=0)).max() < 0.28
    assert np.abs(coins.T @ coins / 400 - np.eye(len(blocks))).max() < 0.28


def test_mutation_mostly_flips_few_bits():
    strings = np.zeros((1000, 2), np.uint64)
    mutate(strings, 70, random_from(1))
    flips = unpack(strings, 70).sum(axis=1)
    assert np.array_equal(strings, packed(unpack(strings, 70)))
    assert np.median(flips) <= 3 < 15 < flips.max()


@given(seeds, lengths, st.integers(1, 6), st.booleans())
def test_replacement_equals_the_plain_version(seed, n_bits, n_members, spreading):
    rng = np.random.default_rng(seed)
    count = n_members + 6
    strings = (rng.random((count, n_bits)) < 0.5).tolist()
    points = ints(rng.integers(0, 4, count))
    spreading &= n_bits > 60  # short strings have clones, which have a test of their own
    ranks = points // 3
    standings = ints(3 * ranks + rng.integers(0, 3, count))

    def replaces(child, member, members):
        if not spreading or ranks[child] != ranks[member]:
            return standings[child] < standings[member]
        holders = Counter(points[list(members)])
        is_new = not holders[points[child]] and standings[child] < standings[member]
        return is_new or holders[points[child]] + 1 < holders[points[member]]

    extra = (ranks, points) if spreading else ()
    survivors = restricted_tournament(
        packed(strings), standings, n_members, n_members, random_from(seed), space(), *extra
    )
    outcomes = genetic.restricted_tournament_outcomes(strings, n_members, replaces)
    assert sorted(survivors) in [sorted(outcome) for outcome in outcomes]


def test_spreading_keeps_a_clone_out_but_not_another_string_with_its_values():
    strings = packed([[0, 0, 0], [1, 1, 1], [0, 0, 0], [0, 0, 1]])
    ranks, random = ints([0, 1, 0, 0]), random_from(1)
    runs = [
        restricted_tournament(strings, ranks, 2, 1, random, space(), ranks, ranks)
        for _ in range(30)
    ]
    assert {tuple(sorted(survivors)) for survivors in runs} == {(0, 1), (0, 3)}


def test_a_window_holds_distinct_members_drawn_evenly():
    strings = packed(np.tri(5, 5)[[0, 1, 2, 3, 0]])  # member i is i bits from the child
    random, standings = random_from(1), ints([1, 1, 1, 1, 0])
    runs = [restricted_tournament(strings, standings, 4, 2, random, space()) for _ in range(4000)]
    lost = 1 - np.bincount(np.concatenate(runs))[:4] / 4000
    assert lost == pytest.approx([3 / 6, 2 / 6, 1 / 6, 0], abs=0.025)


@pytest.mark.parametrize(
    "call",
    [
        lambda s, r: grade(np.zeros((3, 1)), np.zeros(2), space()),
        lambda s, r: best_first(ints([0, -1]), r, space()),
        lambda s, r: rank_space(s, ints([0, 1]), 2, 1, 1, r, space()),
        lambda s, r: rank_space(s, ints(range(4)), 5, 1, 1, r, space()),
        lambda s, r: rank_space(s, ints(range(4)), 2, 0, 1, r, space()),
        lambda s, r: block_crossover(s, [[0, 8]], 8, r, space()),
        lambda s, r: block_crossover(s, [[0] * 20], 8, r, space()),
        lambda s, r: block_crossover(s[:3], [], 8, r, space()),
        lambda s, r: mutate(s, 65, r),
        lambda s, r: restricted_tournament(s, ints(range(4)), 2, 3, r, space()),
        lambda s, r: restricted_tournament(s, ints(range(4)), 2, 1, r, space(), ints(range(4))),
    ],
)
def test_kernels_refuse_what_does_not_fit(call):
    with pytest.raises(ValueError, match=r"must|needs|cannot"):
        call(packed(np.zeros((4, 8))), random_from(0))
