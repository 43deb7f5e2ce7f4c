"""Functions that vary, fail or exit."""

import itertools
import signal
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import ALL, Recorder, every_default, rugged, traps

import bism
from bism._ext.engine.noise_check import vary


def with_noise(function, deviation=2):
    noise = np.random.default_rng(0)
    return lambda x: function(x) + noise.normal(0, deviation)


@every_default
def test_undeclared_noise_is_noticed(method):
    result = method.run(with_noise(np.sum), 16, noisy=None, max_evaluations=2500)
    assert (result.noisy, result.noise_noticed, result.evaluations) == (True, True, 2500)
    assert method.fitness(result) == pytest.approx(method.x(result).sum(), abs=1.5)


@every_default
def test_a_steady_function_sees_only_its_leader_again_and_ever_more_rarely(method):
    seen = Recorder(rugged)
    result = method.run(seen, 30, noisy=None, max_evaluations=3000)
    assert (result.noisy, len(seen.strings), len(set(seen.strings))) == (False, 3000, 2997)
    again = next(i for i, string in enumerate(seen.strings) if string in seen.strings[:i])
    assert seen.values[again] >= max(seen.values[:10])


@every_default
@pytest.mark.parametrize("n_bits", [1, 4])
def test_noise_is_noticed_in_a_space_that_runs_out_before_the_first_check(method, n_bits):
    noise = np.random.default_rng(0)
    options = {"noisy": None, "max_evaluations": 400}
    result = method.run(lambda x: x.sum() + noise.normal(0, 0.5), n_bits, **options)
    assert (result.noise_noticed, method.x(result).all()) == (True, True)
    steady = method.run(np.sum, n_bits, **options)
    assert (steady.evaluations, steady.stop_reason) == (2**n_bits + 1, "exhausted")


def test_the_switch_comes_at_the_same_place_in_any_order_of_values():
    def history(order):
        optimizer, calls = bism.Hybrid(20, direction="maximize", seed=1, noisy=None), Counter()
        for _ in range(60):
            strings = optimizer.ask()
            calls.update(string.tobytes() for string in strings)
            for string in {string.tobytes(): string for string in strings[::order]}.values():
                for _ in range((strings == string).all(axis=1).sum()):
                    optimizer.tell(string, traps(string) + calls[string.tobytes()] % 3)
        assert optimizer.result.noise_noticed
        return list(calls.items())

    assert history(1) == history(-1)


@pytest.mark.parametrize("failure", [lambda: np.nan, lambda: 1 / 0])
def test_a_repeat_that_fails_is_not_noise(failure):
    values = {}

    def once(x):
        return failure() if x.tobytes() in values else values.setdefault(x.tobytes(), rugged(x))

    result = bism.maximize(once, 30, on_error="skip", costly=False, max_evaluations=300)
    assert (result.noisy, result.failures, result.fitness) == (False, 2, max(values.values()))


@pytest.mark.parametrize(
    ("first", "second", "differ"),
    [
        (0.1 + 0.2, 0.3, False),
        (1e-17, 0, False),
        (np.inf, np.inf, False),
        (float(np.float32(1000.1)), float(np.nextafter(np.float32(1000.1), np.float32(0))), False),
        (1e15, 1e15 + 1, True),
        (1e9, 1e9 + 0.3, True),
        (0.5, 0.5000001, True),
        (np.inf, 1, True),
    ],
)
def test_rounding_is_not_noise(first, second, differ):
    assert vary(first, second, 1) == differ


def test_no_repeats_by_default_in_loops_papers_and_built_in_problems():
    seen = Recorder(traps)
    optimizer = bism.Hybrid(20, direction="maximize", max_evaluations=60)
    while not optimizer.finished:
        strings = optimizer.ask()
        optimizer.tell(strings, seen(strings))
    assert len(set(seen.strings)) == 60
    assert bism.maximize(bism.problems.trap(5), 5, target=None).evaluations == 32
    paper = ALL["bism.HBOA.paper"]
    assert not paper.run(with_noise(np.sum), 20, noisy=None, max_evaluations=200).noisy


class Outage:
    """Raises from its 21st call on, until it is repaired."""

    def __init__(self):
        self.calls, self.repaired, self.failed = itertools.count(), False, set()

    def __call__(self, x):
        if next(self.calls) >= 20 and not self.repaired:
            self.failed.add(x.tobytes())
            raise ConnectionError("no licence")
        self.failed.discard(x.tobytes())
        return x.sum(axis=-1)


@every_default
@pytest.mark.parametrize("threads", [0, 2])
def test_an_outage_stops_the_run_and_a_later_call_heals_it(method, threads):
    outage, optimizer = Outage(), method.optimizer(20, on_error="skip", max_evaluations=900)
    with ThreadPoolExecutor(2) as executor, pytest.raises(RuntimeError, match="no licence"):
        optimizer.run(method.function(outage), executor=executor if threads else None)
    so_far = bism.last_result()
    assert 100 <= so_far.failures == so_far.evaluations - 20 < 500
    assert "no licence" in repr(so_far)
    outage.repaired = True  # one sound string has failed too, uncounted
    result = optimizer.run(method.function(outage))
    assert (result.failures, result.evaluations, len(outage.failed)) == (0, 900, 1)
    assert next(outage.calls) == 900 + so_far.failures + 1


@pytest.mark.parametrize("threads", [0, 2])
def test_a_long_stay_in_a_region_that_fails_is_no_outage(threads):
    def needle(x):
        return 1 / int(x.all())

    options = {"on_error": "skip", "initial": np.ones(30), "max_evaluations": 1000, "noisy": False}
    with ThreadPoolExecutor(2) as executor:
        executor = executor if threads else None
        result = bism.maximize(needle, 30, costly=False, executor=executor, **options)
    assert (result.fitness, result.failures, result.stop_reason) == (1, 999, "max_evaluations")


def test_a_function_that_never_works_is_given_up():
    with pytest.raises(RuntimeError, match=r"last 100 calls .* ZeroDivisionError"):
        bism.maximize(lambda x: 1 / 0, 30, on_error="skip")


@pytest.mark.parametrize("vectorized", [False, True])
def test_sys_exit_is_an_error(vectorized):
    with pytest.raises(RuntimeError, match=r"the function called sys.exit\(0\)"):
        bism.maximize(lambda x: sys.exit(0), 9, vectorized=vectorized)
    with pytest.raises(RuntimeError, match=r"the constraints called sys\.exit"):
        bism.maximize(np.sum, 9, constraints=lambda x: sys.exit(), vectorized=vectorized)
    assert bism.maximize(lambda x: x.sum() or sys.exit(), 3, on_error="skip").failures == 1


def test_a_signal_handler_may_still_exit():
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(3))
    try:
        with pytest.raises(SystemExit):
            bism.maximize(lambda x: signal.raise_signal(signal.SIGTERM), 9, on_error="skip")
    finally:
        signal.signal(signal.SIGTERM, before)
