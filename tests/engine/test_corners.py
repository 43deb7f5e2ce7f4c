"""The promises under less usual use: other input types, nested runs, odd orders of calls."""

import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from harness import DEFAULTS, Recorder, every_default, every_method, rugged, traps

import bism
import mohboa


@pytest.mark.parametrize("number", [Fraction, np.float32, np.array, np.int8, float])
def test_any_kind_of_number_serves_as_a_setting_and_as_a_value(number):
    options = {"seed": number(1), "max_evaluations": number(50), "max_seconds": number(99)}
    result = bism.maximize(lambda x: number(int(x.sum())), number(20), **options)
    assert result.history == bism.maximize(np.sum, 20, seed=1, max_evaluations=50).history


def test_the_largest_integer_is_a_budget():
    assert bism.maximize(np.sum, 3, max_evaluations=sys.maxsize).stop_reason == "exhausted"


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series])
def test_directions_and_told_rows_come_in_any_container(container):
    optimizer = mohboa.Hybrid(9, directions=container(["minimize", "maximize"]), seed=1)
    strings = pd.DataFrame(optimizer.ask(3))
    optimizer.tell(strings, container([(1, 5), (2, 6), (3, 4)]))
    assert optimizer.result.front.tolist() == [[1, 5], [2, 6]]


def test_a_setting_that_belongs_elsewhere_says_where():
    with pytest.raises(TypeError, match=r"population_size .* method='bism' or 'hboa'"):
        bism.maximize(np.sum, 9, population_size=50)
    with pytest.raises(ValueError, match=r"target must be points .* use bism"):
        mohboa.solve(bism.problems.onemax(9))
    with pytest.raises(ValueError, match="reference"):
        mohboa.maximize(lambda x: (1, 2), 2).hypervolume("origin")


def test_a_bool_beside_a_number_is_refused():
    with pytest.raises(TypeError, match="dtype"):
        mohboa.maximize(lambda x: (x @ x, x.sum()), 9, dtype=bool)
    with pytest.raises(TypeError, match="not a bool"):
        bism.maximize(np.sum, 9, constraints=lambda x: [x.sum() < 4, 1.0])
    assert len(mohboa.maximize(lambda x: [bool(x[0]), not x[0]], 3).front) == 2


@every_method
@pytest.mark.parametrize("place", ["function", "constraints", "callback"])
def test_max_seconds_does_not_reach_into_the_users_own_runs(method, place):
    counts = []

    def nested(_):
        time.sleep(0 if counts else 0.03)
        counts.append(bism.maximize(rugged, 20, max_evaluations=40, costly=False).evaluations)
        bism.learn_network(np.eye(9))
        return 0

    options = {"function": rugged, "max_seconds": 0.02, "vectorized": False} | {place: nested}
    result = method.run(options.pop("function"), 2, **options)
    assert set(counts) == {40}
    assert result.evaluations


@every_method
def test_a_limit_too_short_for_anything_still_gives_a_result(method):
    result = method.run(rugged, 200, max_seconds=1e-9)
    assert (result.evaluations, result.stop_reason) == (1, "max_seconds")


@every_default
def test_a_callback_may_tell_but_not_ask_or_run(method):
    optimizer, function = method.optimizer(32), method.function(traps)
    for call in (lambda _: optimizer.ask(), lambda _: optimizer.run(function)):
        with pytest.raises(RuntimeError, match="own run"):
            optimizer.run(function, callback=call)
    result = optimizer.run(
        function,
        callback=lambda _: optimizer.tell(np.ones(32), method.values(99.0)),
        target=method.values(99.0),
    )
    assert (result.stop_reason, result.migrants) == ("target", 1)


@every_default
@pytest.mark.parametrize("threads", [0, 2])
def test_a_skipped_vectorized_call_takes_few_sound_strings_with_it(method, threads):
    def fragile(strings):
        bad = seen(strings) > 0.999
        if bad.any():
            lost.append(np.sum(~bad))
            raise ArithmeticError
        return traps(strings)

    seen, lost = Recorder(rugged), []
    with ThreadPoolExecutor(2) as executor:
        options = {"vectorized": True, "on_error": "skip", "max_evaluations": 2000}
        result = method.run(fragile, 32, executor=executor if threads else None, **options)
    assert result.evaluations == len(seen.strings) == len(set(seen.strings)) == 2000
    assert 0 < sum(lost) < 250 * (1 + threads)


def test_when_every_call_is_skipped_the_error_gives_a_cause():
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        bism.maximize(lambda x: 1 / 0, 4, on_error="skip")


@every_default
def test_a_noisy_run_stalls_at_the_same_place_on_workers(method):
    with ThreadPoolExecutor(3) as executor:
        serial, *others = [
            method.run(lambda x: rugged(x).round(6), 24, noisy=True, patience=300, **options)
            for options in ({}, {"vectorized": True}, {"executor": executor})
        ]
    for other in others:
        assert (other.evaluations, other.history) == (serial.evaluations, serial.history)


def test_the_search_waits_for_a_variation_that_it_proposes_too():
    optimizer = bism.BISM(8, direction="maximize", population_size=40, seed=1)
    first = optimizer.ask()
    extra = optimizer.ask(200, wait=False)  # nearly every other string there is
    optimizer.tell(first, first.sum(axis=1))
    while len(strings := optimizer.ask()):
        optimizer.tell(strings, strings.sum(axis=1))
    assert len(optimizer.result.model_builds) == 1
    optimizer.tell(extra, extra.sum(axis=1))
    assert optimizer.run(np.sum).fitness == 8


@every_method
@pytest.mark.parametrize("n_bits", [1, 3, 6, 40])
@pytest.mark.parametrize("noisy", [False, True])
def test_any_mixture_of_calls_keeps_the_counts_and_ends(method, n_bits, noisy):
    choose = np.random.default_rng(n_bits)
    options = {"noisy": noisy, "constraints": lambda x: 0.8 - x.mean(), "max_evaluations": 400}
    optimizer, out, seen = method.optimizer(n_bits, **options), [], Recorder(rugged)

    def tell(strings):
        strings = np.reshape(strings, (-1, n_bits))
        optimizer.tell(strings, method.values(bism.Constrained(seen(strings), [1] * len(strings))))

    for _ in range(60):
        out += list(optimizer.ask(choose.integers(6), wait=choose.random() < 0.5))
        choose.shuffle(out)
        tell([out.pop() for _ in range(min(len(out), choose.integers(5)))])
        if choose.random() < 0.1:
            tell(choose.random((2, n_bits)) < 0.3)
    result = optimizer.run(method.function(seen))
    assert result.evaluations <= 400
    assert result.evaluations + result.migrants <= len(seen.strings)
    if not noisy:
        feasible = [sum(string) <= 0.8 * n_bits for string in seen.strings]
        assert method.fitness(result) == pytest.approx(np.array(seen.values)[feasible].max())
        assert method not in DEFAULTS.values() or result.stop_reason != "stalled"


def test_a_checkpoint_resumes_a_function_that_is_constrained_only_at_times():
    def function(x):
        return bism.Constrained(x.sum(), -1) if x[0] else math.sqrt(x.sum())

    options = {"seed": 1, "max_evaluations": 200}
    bism.maximize(function, 20, checkpoint="run.db", seed=1, max_evaluations=100)
    resumed = bism.maximize(function, 20, checkpoint="run.db", **options)
    assert resumed.history == bism.maximize(function, 20, **options).history
