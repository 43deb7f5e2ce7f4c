"""What every run promises, for every method."""

import copy
import os
import pickle
import random
import signal
import threading
import time

import numpy as np
import pytest
from harness import Recorder, every_default, every_method, rugged, traps

import bism
import bism.engine.optimizer
from bism.engine.settings import Limits


@every_method
@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("budget", [1, 7, 333])
def test_evaluations_are_the_strings_seen_and_spend_the_budget(method, vectorized, budget):
    seen = Recorder(rugged)
    result = method.run(seen, 40, max_evaluations=budget, vectorized=vectorized)
    assert result.evaluations == len(seen.strings) == budget
    assert result.stop_reason == "max_evaluations"


@every_method
@pytest.mark.parametrize(("direction", "pick"), [("maximize", np.argmax), ("minimize", np.argmin)])
def test_result_is_the_first_best_string_ever_seen(method, direction, pick):
    seen = Recorder(traps)
    optimizer = method.optimizer(40, direction)
    optimizer.run(method.function(seen), max_evaluations=400)
    result, best = optimizer.result, pick(seen.values)
    assert method.fitness(result) == seen.values[best]
    assert method.x(result).tobytes() == seen.strings[best]
    assert len(seen.strings) == result.evaluations
    assert result.history[-1][0] == best + 1


@every_default
@pytest.mark.parametrize("n_bits", [1, 2, 4, 10])
def test_a_small_space_is_exhausted_without_repeats(method, n_bits):
    seen = Recorder(rugged)
    result = method.run(seen, n_bits, max_evaluations=5000)
    assert len(set(seen.strings)) == len(seen.strings) == 2**n_bits
    assert result.stop_reason == "exhausted"


@every_default
def test_no_string_is_evaluated_twice(method):
    seen = Recorder(traps)
    method.run(seen, 16, max_evaluations=6000, vectorized=True)
    assert len(set(seen.strings)) == 6000


@every_default
def test_a_run_goes_on_past_the_caches_bound(method, monkeypatch):
    monkeypatch.setattr(bism.engine.optimizer, "CACHE_BYTES", 20_000)
    result = method.run(traps, 24, max_evaluations=4000, vectorized=True)
    assert result.evaluations == 4000
    assert method.fitness(result) == traps(method.x(result))


@every_default
def test_the_stall_rule_ends_a_run_and_a_target_makes_it_patient(method):
    def flat(strings):
        return np.zeros(len(strings))

    optimizer = method.optimizer(20)
    optimizer._patience_per_bit = 10
    plain = optimizer.run(method.function(flat), vectorized=True)
    patient = optimizer.run(method.function(flat), target=method.values(1.0))
    assert plain.stop_reason == patient.stop_reason == "stalled"
    assert 200 < plain.evaluations < 2000 < patient.evaluations


@every_method
def test_patience_counts_evaluations_since_the_last_gain(method):
    result = method.run(rugged, 40, patience=25)
    assert result.stop_reason == "stalled"
    assert result.evaluations == result.history[-1][0] + 25


@every_method
def test_a_target_missed_by_rounding_is_reached(method):
    assert method.run(lambda x: 0.3, 20, target=0.1 + 0.2).evaluations == 1
    for value, target in [(0.3, 0.3 + 1e-12), (1e15, 1e15 + 1)]:
        result = method.run(lambda x, value=value: value, 20, target=target, max_evaluations=9)
        assert result.stop_reason == "max_evaluations"


@every_method
def test_the_seed_fixes_the_sequence_whatever_the_limits_and_interface(method):
    state = np.random.get_state()[1].copy(), random.getstate()  # noqa: NPY002
    whole, short, batched, split = (Recorder(traps) for _ in range(4))
    method.run(whole, 32, max_evaluations=900)
    method.run(short, 32, max_evaluations=250, max_seconds=100, n_threads=2)
    method.run(batched, 32, max_evaluations=900, vectorized=True)
    optimizer = method.optimizer(32)
    for budget in (1, 130, 900):
        optimizer.run(method.function(split), max_evaluations=budget)
    assert whole.strings == batched.strings == split.strings
    assert whole.strings[:250] == short.strings
    assert np.array_equal(state[0], np.random.get_state()[1])  # noqa: NPY002
    assert state[1] == random.getstate()


@every_method
@pytest.mark.parametrize("limited", [False, True])
def test_order_and_grouping_of_tell_do_not_steer(method, limited):
    options = {"max_evaluations": 900, "constraints": (lambda x: 20 - x.sum()) if limited else None}
    expected = Recorder(traps)
    serial = method.run(expected, 32, **options)
    optimizer, shuffle = method.optimizer(32, **options), np.random.default_rng(0)
    asked, out = [], []
    while not optimizer.finished:
        fresh = list(optimizer.ask(int(shuffle.integers(1, 9))))
        asked += [string.tobytes() for string in fresh]
        out += fresh
        shuffle.shuffle(out)
        told = [out.pop() for _ in range(min(len(out), shuffle.integers(1, 6)))]
        optimizer.tell(told, method.values(traps(np.array(told))))
    assert asked == expected.strings
    result = optimizer.result
    assert (result.rejected, result.history) == (serial.rejected, serial.history)
    assert np.array_equal(result.x, serial.x)


@every_method
def test_a_drawn_seed_repeats_the_run(method):
    first, second = Recorder(traps), Recorder(traps)
    result = method.run(first, 32, seed=None, max_evaluations=150)
    method.run(second, 32, seed=result.seed, max_evaluations=150)
    assert first.strings == second.strings


@every_method
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_goes_on_as_the_original_does(method, clone):
    optimizer = method.optimizer(32)
    for budget in (50, 300, 700):
        optimizer.run(method.function(traps), max_evaluations=budget)
        twin, mine, theirs = clone(optimizer), Recorder(traps), Recorder(traps)
        optimizer.run(method.function(mine), max_evaluations=budget + 200)
        twin.run(method.function(theirs), max_evaluations=budget + 200)
        assert mine.strings == theirs.strings


@every_method
@pytest.mark.parametrize("vectorized", [False, True])
def test_arrays_may_be_kept_or_overwritten(method, vectorized):
    def scribble(strings):
        values = clean(strings)
        strings[...] = True
        return values

    clean, expected = Recorder(traps), Recorder(traps)
    initial = np.eye(32, dtype=bool)[:3]
    options = {"max_evaluations": 300, "vectorized": vectorized}
    method.run(expected, 32, initial=initial, **options)
    optimizer = method.optimizer(32, initial=initial)
    initial[:] = True
    optimizer.run(method.function(scribble), **options).x[...] = False
    assert clean.strings == expected.strings
    assert traps(method.x(optimizer.result)) == max(expected.values)


@every_method
def test_nan_is_a_counted_failure(method):
    seen = Recorder(lambda x: np.nan if x[0] else x.sum())
    result = method.run(seen, 20, max_evaluations=300)
    assert result.evaluations == len(seen.values)
    assert method.fitness(result) == np.nanmax(seen.values)
    with pytest.raises(RuntimeError, match="NaN"):
        method.run(lambda x: np.nan, 20, max_evaluations=100)


@every_method
@pytest.mark.parametrize("direction", ["maximize", "minimize"])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: -1e3 - x.sum(),
        lambda x: 1.7e308 * (x.mean() * 2 - 1),
        lambda x: 5e-324 * x.sum(),
        lambda x: 7,
        lambda x: np.inf if x[:5].all() else -np.inf if x[5] else x.sum(),
        lambda x: -np.inf,
    ],
)
def test_extreme_values_work(method, direction, function):
    seen = Recorder(function)
    result = method.run(seen, 24, direction, max_evaluations=500)
    assert method.fitness(result) == (max if direction == "maximize" else min)(seen.values)


@every_method
@pytest.mark.parametrize("vectorized", [False, True])
def test_cheap_constraints_keep_strings_from_the_function(method, vectorized):
    seen = Recorder(lambda x: x @ np.arange(24))
    result = method.run(
        seen, 24, constraints=lambda x: 9 - x.sum(-1), vectorized=vectorized, max_evaluations=300
    )
    assert max(sum(string) for string in seen.strings) <= 9
    assert result.feasible
    assert result.rejected > 0
    assert result.evaluations == len(seen.strings)


@every_method
def test_a_feasible_string_beats_any_other(method):
    result = method.run(lambda x: bism.Constrained(x.sum(), [9 - x.sum()]), 24, max_evaluations=500)
    assert (result.feasible, result.rejected, method.fitness(result)) == (True, 0, 9)


@every_method
def test_with_none_feasible_the_least_violating_is_the_result(method):
    seen = Recorder(lambda x: -1.0 - x.sum())
    result = method.run(traps, 12, constraints=seen, max_evaluations=100)
    assert (result.feasible, result.evaluations) == (False, 0)
    assert -1 - method.x(result).sum() == max(seen.values)
    seen = Recorder(lambda x: -1.0 - x.sum())
    result = method.run(lambda x: bism.Constrained(x.sum(), seen(x)), 20, max_evaluations=300)
    assert not result.feasible
    assert -1 - method.fitness(result) == max(seen.values)


@every_default
def test_a_large_space_with_nothing_feasible_ends(method):
    result = method.run(traps, 40, constraints=lambda x: -np.ones(len(x)), vectorized=True)
    assert (result.feasible, result.stop_reason) == (False, "exhausted")


@every_method
def test_initial_strings_come_first_and_in_order(method):
    initial = np.random.default_rng(0).random((5, 32)) < 0.5
    seen = Recorder(traps)
    method.run(seen, 32, initial=initial, max_evaluations=20)
    assert seen.strings[:5] == [string.tobytes() for string in initial]


@every_default
def test_the_search_starts_from_initial_strings(method):
    needle = np.random.default_rng(0).random(40) < 0.5
    start = needle ^ (np.arange(40) == 7)

    def near_only(strings):
        return np.maximum(0, 4 - (strings != needle).sum(-1))

    options = {"initial": start, "target": 4, "max_evaluations": 20_000, "vectorized": True}
    assert method.run(near_only, 40, **options).stop_reason == "target"


@every_method
def test_migrants_join_and_ask_need_not_wait(method):
    optimizer = method.optimizer(32)
    first = optimizer.ask()
    assert optimizer.ask().shape == (0, 32)
    optimizer.tell(np.ones(32), method.values(32.0))
    extra = optimizer.ask(5, wait=False)
    assert extra.shape == (5, 32)
    for strings in (extra, first):
        optimizer.tell(strings, method.values(traps(strings)))
    result = optimizer.result
    assert (method.fitness(result), result.migrants) == (32, 1)
    assert result.evaluations == len(first) + 5
    assert len(optimizer.ask())


@every_default
def test_a_noisy_result_is_a_mean_of_fresh_values(method):
    noise = np.random.default_rng(0)
    seen = Recorder(lambda x: x.sum() + noise.normal())
    result = method.run(seen, 16, noisy=True, max_evaluations=3000)
    x, n_samples = method.x(result), np.ravel(result.n_samples)[0]
    values = [v for s, v in zip(seen.strings, seen.values, strict=True) if s == x.tobytes()]
    assert 10 <= n_samples < len(values)
    assert method.fitness(result) == pytest.approx(np.mean(values[-n_samples:]))
    spread = np.std(values[-n_samples:], ddof=1)
    assert np.ravel(result.stderr)[0] == pytest.approx(spread / np.sqrt(n_samples))
    assert x.sum() >= 15
    assert result.evaluations == 3000


@every_default
def test_one_lucky_value_does_not_reach_a_noisy_target(method):
    noise = np.random.default_rng(0)
    options = {"noisy": True, "max_evaluations": 1500}
    assert method.run(lambda x: noise.normal(), 16, target=2, **options).evaluations == 1500
    result = method.run(lambda x: x.sum() + noise.normal(), 16, target=12, **options)
    assert result.stop_reason == "target"
    assert method.fitness(result) >= 12


@every_method
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_loses_nothing(method, error):
    def fragile(string):
        if len(seen.strings) == 90 and not raised:
            raised.append("".join(map(str, string.astype(int))))
            raise error
        return seen(string)

    seen, expected, raised = Recorder(traps), Recorder(traps), []
    optimizer = method.optimizer(32)
    with pytest.raises(error) as caught:
        optimizer.run(method.function(fragile), max_evaluations=200)
    notes = " ".join(caught.value.__notes__)
    assert type(caught.value) is error
    assert "last_result()" in notes
    assert error is KeyboardInterrupt or raised[0] in notes
    so_far = bism.last_result()
    assert (so_far.evaluations, so_far.stop_reason) == (90, "interrupted")
    assert method.fitness(so_far) == max(seen.values)
    optimizer.run(method.function(fragile), max_evaluations=200)
    method.run(expected, 32, max_evaluations=200)
    assert seen.strings == expected.strings


@every_method
def test_skipped_errors_are_failed_evaluations(method):
    result = method.run(lambda x: 1 // int(x[0]) + x.sum(), 20, on_error="skip", max_evaluations=99)
    assert result.evaluations == 99
    assert method.x(result)[0]


@every_method
def test_pauses_by_the_clock_do_not_steer(method):
    paused, expected = Recorder(traps), Recorder(traps)
    optimizer = method.optimizer(120)
    options = {"max_evaluations": 1500, "vectorized": True}
    seconds = 1e-5
    while len(paused.strings) < 1500:
        try:
            optimizer.run(method.function(paused), max_seconds=seconds, **options)
        except RuntimeError:  # out of time before the first value
            assert not paused.strings
        seconds *= 1.1
    method.run(expected, 120, **options)
    assert paused.strings == expected.strings


@every_default
def test_max_seconds_and_ctrl_c_end_a_run_with_no_other_limit(method):
    options = {"patience": 10**12, "vectorized": True}
    assert method.run(rugged, 500, max_seconds=0.2, **options).stop_reason == "max_seconds"
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        method.run(rugged, 500, **options)
    assert bism.last_result().stop_reason == "interrupted"


@every_default
def test_the_search_stops_at_the_first_look_at_the_clock_past_max_seconds(method, monkeypatch):
    class Deadline:
        """It passes at the 40th look after the first value."""

        looks, evaluations = 0, None

        def __radd__(self, now):
            return self

        def __le__(self, now):
            self.looks += bool(seen.strings)
            self.evaluations = len(seen.strings)
            return self.looks >= 40

    seen, deadline = Recorder(rugged), Deadline()
    monkeypatch.setattr(bism.engine.optimizer, "limits_of", lambda *_: Limits(max_seconds=deadline))
    result = method.run(seen, 100, vectorized=True)
    assert (result.stop_reason, deadline.looks) == ("max_seconds", 40)
    assert result.evaluations == deadline.evaluations


@every_method
def test_max_seconds_is_checked_between_single_evaluations(method):
    result = method.run(lambda x: time.sleep(0.05) or 1, 32, max_seconds=0.01)
    assert (result.evaluations, result.stop_reason) == (1, "max_seconds")


@every_method
def test_a_callback_sees_the_run_and_may_stop_it(method):
    counts = []
    result = method.run(rugged, 32, callback=lambda r: counts.append(r.evaluations) or counts[2:])
    assert result.stop_reason == "callback"
    assert counts[0] < counts[1] < counts[2] == result.evaluations


@every_default
def test_history_and_build_reports_are_bounded(method, monkeypatch):
    monkeypatch.setattr(bism.engine.optimizer, "KEPT_MODEL_BUILDS", 3)
    calls = iter(range(10**6))
    result = method.run(lambda x: next(calls), 32, max_evaluations=9000)
    assert len(result.history) <= 4096
    assert (result.history[0][0], result.history[-1][0]) == (1, 9000)
    with bism.measure(all_steps=True) as builds:
        result = method.run(rugged, 32, max_evaluations=9000, vectorized=True)
    assert len(builds) > 3
    assert len(result.model_builds) == 3
    assert set(result.model_builds) <= set(builds)


@every_method
def test_strings_have_the_dtype_asked_for(method):
    with pytest.raises(TypeError, match="dtype"):
        method.run(lambda x: x @ x, 16, dtype=bool, max_evaluations=9)
    counting = method.run(lambda x: x @ x, 16, max_evaluations=9)
    assert method.fitness(counting) == np.count_nonzero(method.x(counting))
    result = method.run(lambda x: x @ x, 16, dtype=np.int16, max_evaluations=9)
    assert result.x.dtype == np.int16
    assert method.optimizer(16).ask().dtype == np.bool_


@every_method
def test_the_library_prints_only_a_progress_bar_that_was_asked_for(method, capfd):
    method.run(traps, 16, max_evaluations=50)
    assert capfd.readouterr() == ("", "")
    method.run(traps, 16, max_evaluations=50, progress=True)
    printed = capfd.readouterr()
    assert not printed.out
    assert "evaluations" in printed.err


@every_method
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("seed", -1),
        ("seed", "one"),
        ("max_evaluations", 0),
        ("max_evaluations", 1.5),
        ("max_seconds", float("nan")),
        ("patience", 0),
        ("target", "high"),
        ("target", float("nan")),
        ("vectorized", "yes"),
        ("constraints", 3),
        ("initial", [[0, 1]]),
        ("initial", [2] * 16),
        ("initial", [0.5] * 16),
        ("dtype", str),
        ("on_error", "ignore"),
        ("batch_size", 0),
        ("n_threads", 0),
        ("callback", 3),
        ("costly", "very"),
        ("known", 3),
        ("known", ([[0, 1]], [1])),
        ("constraints", [abs, 3]),
        ("max_evalutions", 9),
    ],
)
def test_a_bad_setting_is_named(method, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        method.optimizer(16).run(method.function(traps), **{name: value})


@every_method
def test_bad_arguments_are_named_and_change_nothing(method):
    for n_bits in (0, -1, 2.5, None, 10**12):
        with pytest.raises((ValueError, TypeError), match="n_bits"):
            method.optimizer(n_bits)
    with pytest.raises(ValueError, match="direction"):
        method.optimizer(8, "up")
    optimizer = method.optimizer(16)
    strings = optimizer.ask(3)
    values = method.values(traps(strings))
    with pytest.raises(ValueError, match="strings"):
        optimizer.tell(strings[:, :5], values)
    with pytest.raises(ValueError, match="strings"):
        optimizer.tell(strings * 3, values)
    with pytest.raises(ValueError, match="values"):
        optimizer.tell(strings, values[:2])
    with pytest.raises(TypeError, match="values"):
        optimizer.tell(strings, [values[0], values[1], None])
    optimizer.tell(strings, values)
    assert (optimizer.result.evaluations, optimizer.result.migrants) == (3, 0)
