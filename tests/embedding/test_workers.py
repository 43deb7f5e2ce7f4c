import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from runs import (
    METHODS,
    N_BITS,
    Heavy,
    Logged,
    alive,
    eventually,
    first_strings,
    function_of,
    optimizer_of,
    outcome,
    run,
    script,
    text,
    trap,
)

import bism
import mohboa

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.mark.parametrize("method", METHODS)
def test_workers_give_the_serial_result(method):
    function = function_of(method)
    logged = Logged(lambda x: function(x))
    result = run(method, logged, workers=2, max_evaluations=701)
    assert outcome(result) == outcome(run(method, max_evaluations=701))
    assert len(set(logged.strings)) == len(logged.strings) == 701
    assert os.getpid() not in logged.pids
    assert not any(map(alive, logged.pids))


def test_a_compiled_problem_with_constraints_runs_in_workers():
    problem = mohboa.problems.knapsack(N_BITS)
    options = {"seed": 1, "max_evaluations": 300, "batch_size": 4}
    assert outcome(mohboa.solve(problem, workers=2, **options)) == outcome(
        mohboa.solve(problem, **options)
    )


def test_the_function_is_sent_once_to_each_worker():
    heavy = Heavy()
    run("bism.HBOA", heavy, workers=2, max_evaluations=300)
    loads = heavy.path.read_text().split()
    assert 1 <= len(loads) == len(set(loads)) <= 2


def test_a_death_names_its_string_and_the_run_can_go_on():
    fatal = first_strings(60)[-1]
    logged = Logged(lambda x: os._exit(3) if text(x) == fatal else trap(x))
    optimizer = optimizer_of("bism.Hybrid")
    with pytest.raises(RuntimeError, match="a worker died, with exit code 3") as caught:
        optimizer.run(logged, workers=2, max_evaluations=200)
    assert fatal in caught.value.__notes__[0]
    assert bism.last_result().evaluations == len(logged.strings) - 1
    resumed = optimizer.run(trap, max_evaluations=200)
    assert outcome(resumed) == outcome(run("bism.Hybrid", max_evaluations=200))


def test_skip_makes_deaths_timeouts_and_errors_failed_evaluations():
    first = first_strings(6)
    faults = {first[1]: sys.exit, first[3]: lambda: time.sleep(600), first[5]: lambda: 1 / 0}
    logged = Logged(lambda x: faults.get(text(x), lambda: trap(x))())
    result = run(
        "bism.Hybrid", logged, workers=2, on_error="skip", evaluation_timeout=1, max_evaluations=150
    )
    serial = run(
        "bism.Hybrid", lambda x: np.nan if text(x) in faults else trap(x), max_evaluations=150
    )
    assert outcome(result, "last_failure") == outcome(serial, "last_failure")
    assert len(set(logged.strings)) == len(logged.strings) == 150
    assert not any(map(alive, logged.pids))


def test_a_timeout_needs_no_workers_keyword_and_names_its_string():
    with pytest.raises(TimeoutError, match=r"evaluation_timeout=0\.1") as caught:
        run("bism.Hybrid", lambda x: time.sleep(600), evaluation_timeout=0.1)
    assert first_strings(1)[0] in caught.value.__notes__[0]


def test_an_exception_keeps_its_class_and_its_traceback():
    class Refused(Exception):
        pass

    def refuse(x):
        raise Refused("no")

    with pytest.raises(Refused) as caught:
        run("bism.Hybrid", refuse, workers=1)
    assert "in refuse" in str(caught.value.__cause__)


def test_an_exception_that_cannot_be_rebuilt_still_arrives():
    class Odd(Exception):
        def __init__(self, first, second):
            super().__init__("odd one")

    def refuse(x):
        raise Odd(1, 2)

    with pytest.raises(RuntimeError, match="odd one"):
        run("bism.Hybrid", refuse, workers=1)


@pytest.mark.parametrize(
    ("loader", "error"), [((int, ("nonsense",)), ValueError), ((os._exit, (1,)), RuntimeError)]
)
def test_a_function_that_cannot_be_loaded_is_never_skipped(loader, error):
    class Unloadable:
        __call__ = trap

        def __reduce__(self):
            return loader

    with pytest.raises(error, match="load"):
        run("bism.Hybrid", Unloadable(), workers=1, on_error="skip")
    assert bism.last_result() is None


def test_a_function_may_use_threads_and_openmp():
    from concurrent.futures import ThreadPoolExecutor

    from sklearn.cluster import KMeans

    def clustered(x):
        with ThreadPoolExecutor(2) as pool:
            points = np.random.default_rng(0).random((600, N_BITS)) * pool.submit(x.copy).result()
        return KMeans(2, n_init=1, random_state=0).fit(points).inertia_

    clustered(np.ones(N_BITS))  # OpenMP's threads now exist here, which would hang a fork
    assert run("bism.Hybrid", clustered, workers=1, max_evaluations=3).evaluations == 3


def test_a_stop_waits_for_the_evaluations_under_way_and_counts_them():
    logged = Logged(lambda x: time.sleep(0.3) or trap(x))
    result = run("bism.HBOA", logged, workers=2, callback=lambda result: True)
    assert result.evaluations == len(logged.strings) <= 3


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_no_worker_or_child_of_one_outlives_a_signal(number):
    logged = Logged(trap)
    body = """
import ctypes, signal, subprocess
signal.signal(signal.SIGINT, signal.default_int_handler)
def stuck(x):
    child = subprocess.Popen(["sleep", "600"])
    with open("calls.log", "a") as file:
        print(os.getpid(), 0, child.pid, 0, file=file)
    (ctypes.PyDLL if sys.platform == "linux" else ctypes.CDLL)(None).sleep(600)  # keeps the GIL
run("bism.Hybrid", stuck, workers=2)
"""
    with subprocess.Popen(script(body), stderr=subprocess.PIPE, text=True) as parent:
        assert eventually(lambda: len(logged.pids) == 4)
        parent.send_signal(number)
        errors = parent.communicate(timeout=30)[1]
    assert parent.returncode == -number
    assert eventually(lambda: not any(map(alive, logged.pids)))
    assert errors.count("Traceback") == (number == signal.SIGINT)


def test_workers_print_only_what_the_function_prints():
    body = "run('bism.Hybrid', lambda x: print('seen') or trap(x), workers=2, max_evaluations=5)"
    done = subprocess.run(script(body), capture_output=True, text=True, check=True)
    assert (done.stdout.count("seen"), done.stdout.replace("seen", "").strip()) == (5, "")
    assert done.stderr == ""
