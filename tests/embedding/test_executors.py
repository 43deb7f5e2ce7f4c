import multiprocessing
import os
import pickle
import signal
import threading
import time
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)

import numpy as np
import pytest
from runs import (
    METHODS,
    Logged,
    first_strings,
    function_of,
    optimizer_of,
    outcome,
    run,
    text,
    trap,
    trap_and_inverse,
)

import bism
from bism.engine.settings import DEFAULTS
from bism.engine.workers import job
from bism.engine.workers.capacity import default_batch_size


@pytest.fixture
def threads():
    with ThreadPoolExecutor(4) as executor:
        yield executor


class Inline(Executor):
    """Says nothing of its size, and counts its tasks."""

    tasks = 0

    def submit(self, function, *arguments):
        self.tasks += 1
        future = Future()
        future.set_result(function(*arguments))
        return future


def uneven(function):
    return lambda x: time.sleep(hash(x.tobytes()) % 7 * 5e-5) or function(x)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "options",
    [
        {"max_evaluations": 1},
        {"max_evaluations": 555},
        {"max_evaluations": 555, "vectorized": True},
        {"max_evaluations": 400, "constraints": lambda x: 12 - x.sum(), "dtype": int},
        {"patience": 90},
        {"patience": 90, "vectorized": True},
    ],
    ids=lambda options: "-".join(options),
)
def test_threads_give_the_serial_result(method, options, threads):
    result = run(method, uneven(function_of(method)), executor=threads, **options)
    serial = run(method, **options)
    assert outcome(result) == outcome(serial)


@pytest.mark.parametrize("method", METHODS)
def test_a_noisy_run_proposes_the_same_strings(method, threads):
    parallel, serial = (
        Logged(uneven(function_of(method))),
        Logged(function_of(method), "serial.log"),
    )
    result = run(method, parallel, executor=threads, noisy=True, max_evaluations=400)
    assert outcome(result) == outcome(run(method, serial, noisy=True, max_evaluations=400))
    assert sorted(parallel.strings) == sorted(serial.strings)


@pytest.mark.parametrize("seed", range(6))
def test_at_the_target_all_that_was_sent_counts_and_the_first_is_best(seed, threads):
    def capped(x):
        return min(14, x.sum())

    logged = Logged(uneven(capped))
    result = run("bism.HBOA", logged, executor=threads, target=14, seed=seed)
    assert (result.stop_reason, result.evaluations) == ("target", len(logged.strings))
    assert text(result.x) == text(run("bism.HBOA", capped, target=14, seed=seed).x)


def test_max_seconds_counts_all_that_the_function_saw(threads):
    logged = Logged(lambda x: time.sleep(0.03) or trap(x))
    result = run("bism.HBOA", logged, executor=threads, max_seconds=0.2)
    threads.shutdown()
    assert (result.stop_reason, result.evaluations) == ("max_seconds", len(logged.strings))


def test_ctrl_c_at_any_moment_leaves_a_run_that_can_go_on(threads):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    optimizer = optimizer_of("bism.Hybrid")
    calls = iter(range(1, 10**6))

    def interrupting(x):
        if next(calls) % 97 == 0:
            signal.raise_signal(signal.SIGINT)
        return trap(x)

    try:
        for _ in range(5):
            with pytest.raises(KeyboardInterrupt):
                optimizer.run(uneven(interrupting), executor=threads, max_evaluations=2000)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert optimizer.result.evaluations == next(calls) - 1
    resumed = optimizer.run(trap, max_evaluations=2000)
    assert outcome(resumed) == outcome(run("bism.Hybrid", max_evaluations=2000))


def test_an_exception_names_its_string_and_loses_nothing(threads):
    fatal = first_strings(80)[-1]
    logged = Logged(lambda x: 1 / 0 if text(x) == fatal else trap(x))
    with pytest.raises(ZeroDivisionError) as caught:
        run("bism.Hybrid", logged, executor=threads)
    assert fatal in caught.value.__notes__[0]
    assert bism.last_result().evaluations == len(logged.strings) - 1


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [(lambda x: "1", TypeError, "real numbers"), (lambda x: (1, 2), ValueError, "mohboa")],
)
def test_a_wrong_value_is_an_error_even_under_skip(function, error, words, threads):
    with pytest.raises(error, match=words) as caught:
        run("bism.Hybrid", function, executor=threads, on_error="skip")
    assert "the string" in caught.value.__notes__[0]


def test_the_function_may_reuse_the_array_that_it_returns():
    buffer = np.empty(2)

    def reusing(x):
        buffer[:] = trap_and_inverse(x)
        return buffer

    result = run("mohboa.MOHBOA", reusing, executor=Inline(), max_evaluations=3000)
    assert outcome(result) == outcome(run("mohboa.MOHBOA", max_evaluations=3000))


@pytest.mark.parametrize(("seconds", "tasks"), [(1e-5, range(1, 100)), (0.01, [1000])])
def test_only_cheap_evaluations_travel_in_chunks(seconds, tasks, monkeypatch):
    executor, calls = Inline(), []
    executor._max_workers = 4
    monkeypatch.setattr(job, "perf_counter", lambda: seconds * len(calls))
    bism.HBOA(40, direction="maximize", population_size=500, seed=1).run(
        lambda x: calls.append(x) or x.sum(), executor=executor, max_evaluations=1000
    )
    assert executor.tasks in tasks


def test_a_process_pool_runs_lambdas_and_its_death_names_the_strings():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = run("bism.Hybrid", lambda x: trap(x), executor=pool, max_evaluations=200)
        assert outcome(result) == outcome(run("bism.Hybrid", max_evaluations=200))
        with pytest.raises(BrokenExecutor, match=first_strings(1)[0]):
            run("bism.Hybrid", lambda x: os._exit(1), executor=pool, on_error="skip")


def test_a_copy_made_while_strings_are_out_can_go_on(threads):
    optimizer, copies = optimizer_of("bism.Hybrid", executor=threads), []

    def copy_once(result):
        if result.evaluations > 50 and not copies:
            copies.append(pickle.dumps(optimizer))

    result = optimizer.run(uneven(trap), callback=copy_once, max_evaluations=300)
    assert outcome(pickle.loads(copies[0]).run(trap, max_evaluations=300)) == outcome(result)


def test_the_default_batch_size_grows_past_eight_workers():
    with ThreadPoolExecutor(8) as few, ThreadPoolExecutor(64) as many:
        calls = [{}, {"executor": few}, {"executor": many}, {"workers": 9}, {"batch_size": 3}]
        assert [default_batch_size(40, DEFAULTS | call) for call in calls] == [8, 8, 256, 36, 3]


def test_bad_keywords_are_named(threads):
    for options, error, words in [
        ({"executor": 4}, TypeError, "executor"),
        ({"executor": ThreadPoolExecutor}, TypeError, "executor"),
        ({"executor": threads, "workers": 2}, ValueError, "workers"),
        ({"executor": threads, "evaluation_timeout": 1}, ValueError, "evaluation_timeout"),
    ]:
        with pytest.raises(error, match=words):
            run("bism.Hybrid", **options)
    lock = threading.Lock()
    with pytest.raises(TypeError, match="function must be picklable"):
        run("bism.Hybrid", lambda x: lock.locked(), workers=2)
