import copy
import pickle
from graphlib import TopologicalSorter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import network as reference
from reference.populations import chunks, tangled

import bism
from bism._ext.network.graphs import Graphs
from bism._ext.network.learner import learn
from bism._ext.workspace import Workspace

seeds = st.integers(0, 2**32)


def learned(strings, merges=False, max_parents=None, penalty=None):
    """The network, and the moves that made it."""
    moves, most = [], strings.shape[1] if max_parents is None else max_parents
    graphs = learn(Workspace("test"), bism.Population(strings), merges, most, penalty, 0, 1, moves)
    return bism.Network(graphs), moves


def check_against_the_reference(strings, *options):
    network, moves = learned(strings, *options)
    plain = reference.Learner(strings, *options)
    for *move, gain in moves:
        gains = plain.gains()
        assert gain == pytest.approx(gains[tuple(move)], abs=1e-5)
        assert gain == pytest.approx(max(gains.values()), abs=1e-5)
        assert gains[tuple(move)] > 1e-9
        plain.apply(*move)
    assert max(plain.gains().values(), default=0) < 1e-7
    assert network.parents == [sorted(parents) for parents in plain.parents]
    assert network.leaves == plain.leaf_counts()
    return moves


@settings(max_examples=120)
@given(
    st.sampled_from([1, 2, 5, 16, 40, 64, 150, 700]),
    st.integers(1, 9),
    seeds,
    st.booleans(),
    st.sampled_from([None, None, 0, 1, 2]),
    st.sampled_from([None, None, 0, 1.5]),
)
def test_every_move_is_the_references_best(n_strings, n_bits, seed, merges, max_parents, penalty):
    check_against_the_reference(tangled(n_strings, n_bits, seed), merges, max_parents, penalty)


def test_moves_match_with_many_strings_and_merges():
    moves = check_against_the_reference(tangled(4500, 20, seed=3), True)
    assert sum(kind == "merge" for kind, *_ in moves) >= 3


def test_moves_match_when_many_splits_come_to_close_cycles():
    check_against_the_reference(chunks(90, 24, size=12, noise=0.01))


def test_constant_columns_change_nothing_in_a_wide_table():
    strings = tangled(900, 12, seed=8)
    places = np.linspace(0, 4200, 12).astype(int)
    wide = np.zeros((900, 4201), bool)
    wide[:, places] = strings
    _, moves = learned(wide)
    plain = reference.Learner(strings)
    for kind, bit, leaf, test, gain in moves:
        assert gain == pytest.approx(max(plain.gains().values()), abs=1e-5)
        plain.apply(kind, places.searchsorted(bit), leaf, places.searchsorted(test))
    assert max(plain.gains().values()) < 1e-7


def test_the_scores_of_eight_strings():
    half = np.arange(8) // 4
    assert reference.leaf_score(4, 4) == pytest.approx(-9.299208, abs=1e-6)
    _, [(*_, gain)] = learned(np.c_[half, half])
    assert gain == pytest.approx(3.155352, abs=1e-6)

    unrelated = np.c_[half, np.arange(8) % 2]
    assert learned(unrelated)[1] == []
    assert max(reference.Learner(unrelated).gains().values()) == pytest.approx(-2.014573, abs=1e-6)


def test_the_gain_of_merging_two_pure_leaves():
    # The last bit is 0 in two leaves of four strings. 1.5 is the penalty for eight strings.
    strings = np.repeat([[0, 1, 0], [1, 0, 0], [1, 1, 1]], [4, 4, 40], axis=0)
    _, moves = learned(strings, True, None, 1.5)
    assert [gain for kind, *_, gain in moves if kind == "merge"] == [pytest.approx(2.973931)]


@pytest.mark.parametrize("decision_graphs", [False, True])
@pytest.mark.parametrize("max_parents", [None, 2])
def test_a_dense_network_is_acyclic_and_within_its_limit(decision_graphs, max_parents):
    network = bism.learn_network(
        tangled(300, 150, seed=1),
        decision_graphs=decision_graphs,
        max_parents=max_parents,
        penalty=0.5,
    )
    assert len(list(TopologicalSorter(dict(enumerate(network.parents))).static_order())) == 150
    most = max(map(len, network.parents))
    assert most > 5 if max_parents is None else most == max_parents


def test_ties_favour_no_position():
    def root(strings, **seed):
        return bism.learn_network(strings, **seed).parents.index([])

    by_seed = [root(chunks(50, 4), seed=seed) for seed in range(400)]
    by_table = [root(chunks(50, 4, seed=seed)) for seed in range(400)]
    assert np.bincount(by_seed, minlength=4).min() > 70
    assert np.bincount(by_table, minlength=4).min() > 70


def test_blocks_are_the_connected_components():
    network = bism.learn_network(np.c_[np.tile(chunks(200, 2, size=1), 5), [1] * 200])
    assert network.blocks == [[0, 2, 4, 6, 8], [1, 3, 5, 7, 9], [10]]
    assert repr(network) == "<Network of 11 bits, 8 edges and 19 leaves>"


@pytest.mark.parametrize(("merges", "clamp"), [(False, False), (True, False), (True, True)])
def test_a_large_sample_has_the_networks_probabilities(merges, clamp):
    strings, count = tangled(800, 8, seed=3), 400_001
    network, moves = learned(strings, merges)
    every = np.array(list(product([0, 1], repeat=8)))
    expected = count * reference.probabilities(moves, strings, every, least=clamp / 8)
    sample = network.sample(count, seed=1, clamp=clamp)
    assert (sample.shape, sample.dtype) == ((count, 8), bool)
    found = np.bincount(np.packbits(sample, axis=1)[:, 0], minlength=256)
    assert not found[expected == 0].any()
    assert np.all(np.abs(found - expected) < 4.5 * np.sqrt(expected) + 2)


@given(st.sampled_from([1, 3, 64, 200, 2100]), seeds, st.booleans())
def test_refit_and_log_likelihood_match_the_reference(n_strings, seed, merges):
    first, second = np.split(tangled(300 + n_strings, 11, seed), [300])
    network, moves = learned(first, merges)
    before = network.leaves
    refitted = copy.copy(network).refit(second)
    assert network.leaves == before
    assert refitted.parents == network.parents
    assert refitted.leaves == reference.replayed(moves, second).leaf_counts()
    for model, fitted_to, scored in (network, first, second), (refitted, second, first):
        expected = reference.probabilities(moves, fitted_to, scored, prior=1)
        assert model.log_likelihood(scored) == pytest.approx(np.log(expected))
    assert network.refit(second) is network
    assert network.leaves == refitted.leaves


def test_threads_change_nothing():
    strings = bism.Population(chunks(20_000, 900, noise=0.02))
    one, three = (bism.learn_network(strings, max_parents=2, n_threads=n) for n in (1, 3))
    assert one.leaves == three.leaves
    sample = one.sample(9000, seed=1, n_threads=1)
    assert np.array_equal(sample, three.sample(9000, seed=1, n_threads=3))
    assert not np.array_equal(sample, one.sample(9000, seed=2))
    assert one.refit(sample, n_threads=1).leaves == three.refit(sample, n_threads=3).leaves
    scores = one.log_likelihood(sample, n_threads=1)
    assert np.array_equal(scores, three.log_likelihood(sample, n_threads=3))


def test_the_smallest_cases():
    network = bism.learn_network([[1]])
    assert network.sample(0).shape == (0, 1)
    assert network.sample(70).all()
    assert 400 < network.sample(1000, seed=1, clamp=True).sum() < 600
    assert network.log_likelihood([0]) == pytest.approx([np.log(1 / 3)])


@pytest.mark.parametrize("n_bits", [1, 30])
def test_a_network_pickles(n_bits):
    network = bism.learn_network(tangled(500, n_bits, seed=2), decision_graphs=True)
    restored = pickle.loads(pickle.dumps(network))
    assert np.array_equal(restored.sample(100, seed=1), network.sample(100, seed=1))


def test_a_damaged_table_is_refused():
    table = np.frombuffer(bism.learn_network(chunks(50, 2))._graphs.table, np.int32)
    beyond = np.where(table == 1, 99, table).astype(np.int32)
    for damaged in table[:-1], table[:2], beyond:
        with pytest.raises(ValueError, match="table"):
            Graphs(2, damaged.tobytes())


def test_names_stay_text_in_dot():
    network = bism.learn_network(chunks(50, 3, size=2))
    child = network.parents.index([], 0) ^ 1
    assert network.to_dot(['a"; b', "\\N$x\\", "&lt;\n"]).splitlines() == [
        "digraph network {",
        r'  0 [label="a\"; b"];',
        r'  1 [label="\\N$x\\"];',
        r'  2 [label="&amp;lt;\n"];',
        f"  {child ^ 1} -> {child};",
        "}",
    ]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda _: bism.learn_network([[0, 1]], max_parents=-1), "max_parents"),
        (lambda _: bism.learn_network([[0, 1]], penalty=-1), "penalty"),
        (lambda _: bism.learn_network([[0, 1]], decision_graphs="yes"), "decision_graphs"),
        (lambda _: bism.learn_network([[0, 2]]), "population must hold only 0 and 1"),
        (lambda _: bism.learn_network(np.broadcast_to(0, (10**6, 50_001))), "limit of 50,000"),
        (lambda _: bism.Network([[0, 1]]), "learn_network"),
        (lambda network: network.sample(-1), "n must"),
        (lambda network: network.refit([[0, 1]]), r"strings must have shape \(k, 3\)"),
        (lambda network: network.refit(np.zeros((0, 3))), "strings must hold 1 to"),
        (lambda network: network.log_likelihood(bism.Population([[1]])), r"shape \(k, 3\)"),
        (lambda network: network.to_dot(["a"]), "names must hold 3"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call(bism.learn_network([[0, 1, 1]]))
