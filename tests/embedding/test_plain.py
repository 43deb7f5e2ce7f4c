import copy
import json
import multiprocessing
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from runs import (
    METHODS,
    N_BITS,
    function_of,
    optimizer_of,
    outcome,
    run,
    script,
    trap,
)

import bism
import mohboa

STORED = Path(__file__).parent / "stored"
COPIERS = [copy.deepcopy, lambda original: pickle.loads(pickle.dumps(original))]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("copier", COPIERS, ids=["deepcopy", "pickle"])
@pytest.mark.parametrize("noisy", [False, True])
def test_copies_made_all_through_a_run_change_nothing(method, copier, noisy):
    function = function_of(method)
    optimizer = optimizer_of(method, noisy=noisy, max_evaluations=1500)
    for step in range(10**6):
        if optimizer.finished:
            break
        strings = optimizer.ask(37)
        if step % 7 == 0:
            original, optimizer = optimizer, copier(optimizer)
            original.tell(strings, -function(strings))  # which must not reach the copy
        optimizer.tell(strings, function(strings))
    assert outcome(copier(optimizer.result)) == outcome(
        run(method, noisy=noisy, max_evaluations=1500)
    )


@pytest.mark.parametrize("copier", COPIERS, ids=["deepcopy", "pickle"])
def test_problems_and_networks_copy(copier):
    strings = np.random.default_rng(1).random((200, 4)).repeat(5, axis=1) < 0.5
    problem, network = bism.problems.trap(N_BITS), bism.learn_network(strings)
    assert np.array_equal(copier(problem)(strings), problem(strings))
    assert np.array_equal(copier(network).sample(9, seed=1), network.sample(9, seed=1))


def results():
    noise = np.random.default_rng(0)
    yield run("bism.Hybrid", max_evaluations=3000, dtype=np.float32)
    yield run("bism.HBOA", lambda x: np.inf if x[:4].all() else -np.inf, max_evaluations=400)
    yield run("bism.BISM", lambda x: trap(x) + noise.normal(), noisy=True, max_evaluations=1)
    yield run("bism.Hybrid", constraints=lambda x: -1, max_seconds=0.01)
    yield run("mohboa.Hybrid", max_evaluations=3000)
    yield run("mohboa.MOHBOA", lambda x: (x.sum(), -np.inf), noisy=True, max_evaluations=300)


def test_results_save_as_strict_json_and_load_as_they_were():
    for result in results():
        result.save("result.json")
        json.loads(Path("result.json").read_text(), parse_constant=pytest.fail)
        loaded = type(result).load("result.json")
        for field in fields(result):
            assert repr(getattr(loaded, field.name)) == repr(getattr(result, field.name))


def test_the_stored_results_of_format_1_load():
    one = bism.Result.load(STORED / "bism-result-1.json")
    assert (one.fitness, one.x.tolist(), one.n_samples) == (np.inf, [True] * 4, 1)
    assert np.isnan(one.stderr)
    several = mohboa.Result.load(STORED / "mohboa-result-1.json")
    assert several.front.tolist() == [[2, 4], [1, 1], [0, -np.inf]]
    assert several.directions == ("maximize", "minimize")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "not a saved result"),
        ("[1]", "not a saved result"),
        ('{"format": "mohboa.Result", "version": 1}', "holds a mohboa.Result"),
        ('{"format": "bism.Result", "version": 3}', "later release"),
        ('{"format": "bism.Result", "version": 1}', "damaged"),
    ],
)
def test_other_files_do_not_load(content, words):
    Path("result.json").write_text(content)
    with pytest.raises(ValueError, match=words):
        bism.Result.load("result.json")


@pytest.mark.parametrize("method", METHODS)
def test_an_island_takes_anothers_best_as_migrants(method):
    function = function_of(method)
    best, island = run(method, max_evaluations=2000), optimizer_of(method, seed=2)
    island.run(function, max_evaluations=10)
    island.tell(best.x, function(best.x))
    result = island.run(function, max_evaluations=11)
    assert result.migrants == len(np.atleast_2d(best.x))
    assert function(result.x).max() >= function(best.x).max()


def outcome_of(method):
    return outcome(run(method, max_evaluations=2000, n_threads=2))


def test_runs_on_threads_do_not_disturb_each_other():
    def run_and_recall(method):
        outcome_of(method)
        return outcome(bism.last_result())

    with ThreadPoolExecutor(len(METHODS)) as threads:
        assert list(threads.map(run_and_recall, METHODS)) == list(map(outcome_of, METHODS))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_can_run_with_workers_and_a_checkpoint():
    body = """
def outcomes(path):
    options = {"max_evaluations": 600, "n_threads": 2}
    return [outcome(run(method, **options)) for method in METHODS] + [
        outcome(run("bism.Hybrid", workers=1, checkpoint=path, **options))
    ]
expected = outcomes("parent.db")
if not (child := os.fork()):
    os._exit(outcomes("child.db") != expected)
assert os.waitpid(child, 0)[1] == 0
"""
    done = subprocess.run(script(body), capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_plain_run_imports_no_optional_library():
    body = """
run("bism.Hybrid", max_evaluations=50), bism.solve(bism.problems.trap(10))
print(*{"pymoo", "optuna", "ioh", "sklearn", "distributed", "sqlite3"} & set(sys.modules))
"""
    assert subprocess.check_output(script(body), text=True).strip() == ""
