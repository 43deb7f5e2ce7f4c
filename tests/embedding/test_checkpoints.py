import itertools
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from runs import (
    METHODS,
    N_BITS,
    Logged,
    eventually,
    function_of,
    optimizer_of,
    outcome,
    run,
    script,
    text,
    trap,
)

import bism

PATH = Path("run ?#%.db")
STORED = Path(__file__).parent / "stored"
CHECKS = 3


def table(path=PATH):
    pandas = pytest.importorskip("pandas")
    with closing(sqlite3.connect(path)) as connection:
        return pandas.read_sql("SELECT * FROM evaluations", connection)


def strings_in(rows):
    return [
        text(np.unpackbits(np.frombuffer(x, np.uint8), count=N_BITS, bitorder="little"))
        for x in rows.x
    ]


def untouched_by(call, words):
    before = {path: path.read_bytes() for path in [*Path().glob("*.db"), *Path().glob("*-wal")]}
    with pytest.raises(ValueError, match=words):
        call()
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("extra", [{}, {"noisy": True}, {"constraints": lambda x: 13 - x.sum()}])
def test_a_larger_budget_carries_the_run_on_with_no_seed_given(method, extra):
    logged = Logged(function_of(method))
    for budget in (1, 333, 800):
        result = run(method, logged, checkpoint=PATH, max_evaluations=budget, seed=None, **extra)
    assert outcome(result) == outcome(run(method, max_evaluations=800, seed=result.seed, **extra))
    assert 800 <= len(logged.strings) <= 800 + 1 + CHECKS
    assert [path.name for path in Path().glob("run*")] == [PATH.name]


def test_a_published_variant_resumes_with_its_repeats():
    def paper(**options):
        optimizer = bism.HBOA.paper(N_BITS, direction="maximize", population_size=40, seed=1)
        return optimizer.run(trap, **options)

    paper(checkpoint=PATH, max_evaluations=150)
    assert outcome(paper(checkpoint=PATH, max_evaluations=400)) == outcome(
        paper(max_evaluations=400)
    )


@pytest.mark.parametrize("limit", [{"target": 20}, {"patience": 100}, {"max_evaluations": 99}])
def test_a_finished_run_costs_only_the_checks_and_the_best_is_among_them(limit):
    first = run("bism.Hybrid", checkpoint=PATH, **limit)
    logged = Logged(trap)
    assert outcome(run("bism.Hybrid", logged, checkpoint=PATH, **limit)) == outcome(first)
    assert text(first.x) in logged.strings
    assert len({trap(np.array(list(x), int)) for x in logged.strings}) == len(logged.strings) == 3


@pytest.mark.parametrize("method", METHODS)
def test_a_gap_left_by_workers_is_all_that_is_evaluated_again(method):
    function, calls = function_of(method), itertools.count()

    def failing(x):
        return time.sleep(0.05) or 1 / 0 if next(calls) == 120 else function(x)

    with ThreadPoolExecutor(3) as threads, pytest.raises(ZeroDivisionError):
        run(method, failing, checkpoint=PATH, executor=threads, max_evaluations=500)
    kept, logged = len(table()), Logged(function)
    result = run(method, logged, checkpoint=PATH, max_evaluations=500, verify_checkpoint=False)
    assert outcome(result) == outcome(run(method, max_evaluations=500))
    assert (kept, len(logged.strings)) == (next(calls) - 1, 500 - kept)


def test_the_batch_size_is_kept_when_the_workers_change():
    with ThreadPoolExecutor(16) as threads:
        run("bism.Hybrid", checkpoint=PATH, executor=threads, max_evaluations=200)
    result = run("bism.Hybrid", checkpoint=PATH, max_evaluations=500)
    assert outcome(result) == outcome(run("bism.Hybrid", batch_size=64, max_evaluations=500))


def test_the_table_holds_the_functions_own_values_and_its_failures():
    def function(x):
        return np.nan if x[0] else bism.Constrained(np.inf if x[1] else x.sum(), [x[2] - 0.5, 1])

    options = {"seed": 1, "checkpoint": PATH, "max_evaluations": 60, "initial": [1] * N_BITS}
    result = bism.minimize(function, N_BITS, **options)
    rows = table()
    assert list(rows)[4:] == ["value_1", "constraint_1", "constraint_2"]
    for string, (_, row) in zip(strings_in(rows), rows.iterrows(), strict=True):
        given = function(np.array(list(string), int))
        expected = [np.nan] * 3 if string[0] == "1" else np.hstack(given)
        np.testing.assert_array_equal(row.iloc[4:].astype(float), expected)
    assert outcome(bism.minimize(function, N_BITS, **options)) == outcome(result)


def test_each_evaluation_can_be_read_before_the_next_begins():
    counts = []
    run("bism.HBOA", lambda x: counts.append(len(table())) or 0, checkpoint=PATH, max_evaluations=5)
    assert counts == [0, 1, 2, 3, 4]


def test_another_problem_or_run_is_refused():
    def resume(method="bism.HBOA", function=trap, **options):
        return optimizer_of(method, **options).run(function, checkpoint=PATH, max_evaluations=90)

    resume()
    for change, words in [
        ({"n_bits": 25}, "n_bits is 20, not 25"),
        ({"direction": "minimize", "verify_checkpoint": False}, "direction"),
        ({"seed": 2}, "seed is 1, not 2"),
        ({"noisy": True}, "noisy"),
        ({"population_size": 30}, "population_size"),
        ({"method": "bism.BISM"}, "method"),
        ({"function": lambda x: trap(x) + 1e-3}, "changed, or is not determ.*verify_checkpoint"),
        ({"function": lambda x: np.nan}, "now gives nan"),
    ]:
        untouched_by(lambda change=change: resume(**change), words)
    assert resume(function=lambda x: trap(x) * (1 + 1e-13)).evaluations == 90
    assert resume(function=lambda x: 0, verify_checkpoint=False).fitness > 0


def test_other_files_are_refused():
    def resume():
        run("bism.Hybrid", checkpoint=PATH, max_evaluations=300)

    PATH.write_text("a thesis")
    untouched_by(resume, "not a checkpoint")
    PATH.write_bytes(b"")
    with closing(sqlite3.connect(PATH)) as connection:
        connection.execute("CREATE TABLE evaluations (x)")
    untouched_by(resume, "not a checkpoint")
    PATH.write_bytes(b"")
    resume()
    whole = PATH.read_bytes()
    with closing(sqlite3.connect(PATH)) as connection:
        connection.execute("PRAGMA user_version = 3")
    untouched_by(resume, "later release")
    PATH.write_bytes(whole[: len(whole) // 2])
    untouched_by(resume, "damaged")
    with pytest.raises(OSError, match="folder is missing"):
        run("bism.Hybrid", checkpoint="nowhere/run.db")
    with pytest.raises(TypeError, match="checkpoint"):
        run("bism.Hybrid", checkpoint=True)


def test_a_file_in_use_is_refused_in_this_process_and_in_another():
    def intrude(result):
        with pytest.raises(ValueError, match="in use"):
            run("bism.Hybrid", checkpoint=PATH)
        command = script(f"run('bism.Hybrid', checkpoint={str(PATH)!r})")
        assert "in use" in subprocess.run(command, capture_output=True, text=True).stderr
        return True

    assert run("bism.Hybrid", checkpoint=PATH, callback=intrude).evaluations == len(table())


def test_one_optimizer_can_run_again_but_not_join_late():
    optimizer = optimizer_of("bism.Hybrid", checkpoint=PATH)
    assert not optimizer.finished
    optimizer.run(trap, max_evaluations=50)
    assert optimizer.run(trap, max_evaluations=120).evaluations == len(table()) == 120
    with pytest.raises(ValueError, match="from the first run on"):
        optimizer.run(trap, checkpoint="late.db")


@pytest.mark.parametrize("method", ["bism.Hybrid", "bism.HBOA"])
def test_another_search_uses_the_journal_as_its_cache_and_resumes_in_turn(method):
    logged = Logged(trap)
    first = run(method, logged, checkpoint=PATH, max_evaluations=200)
    changed = {"seed": 2, "verify_checkpoint": False}
    shutil.copy(PATH, "twin.db")
    for budget in (200, 300, 500):
        result = run(method, logged, checkpoint=PATH, max_evaluations=budget, **changed)
        assert (result.evaluations, result.fitness >= first.fitness) == (budget, True)
    assert len(set(logged.strings)) == len(logged.strings) == 500
    assert outcome(result) == outcome(
        run(method, checkpoint="twin.db", max_evaluations=500, **changed)
    )


def test_the_stored_file_of_format_1_opens():
    shutil.copy(STORED / "checkpoint-1.db", PATH)
    stored, logged = table(), Logged(trap)
    result = bism.maximize(logged, N_BITS, checkpoint=PATH, max_evaluations=len(stored) + 20)
    assert (result.seed, result.evaluations, len(table())) == (7, 120, 120)
    assert result.fitness >= stored.value_1.max()
    assert len(logged.strings) == CHECKS + 20
    assert not set(logged.strings[CHECKS:]) & set(strings_in(stored))


@pytest.mark.parametrize("workers", [None, 2])
def test_a_run_killed_again_and_again_ends_as_if_it_never_was(workers):
    logged = Logged(trap)
    body = f"""
function = Logged(lambda x: time.sleep(0.002) or trap(x))
run("bism.Hybrid", function, checkpoint="run.db", workers={workers}, max_evaluations=1500)
"""
    moments = np.random.default_rng(0).integers(5, 80, 3).cumsum()
    for moment in moments:
        with subprocess.Popen(script(body)) as child:
            assert eventually(lambda moment=moment: len(logged.strings) >= moment)
            child.kill()
    untouched_by(lambda: run("bism.Hybrid", lambda x: -1, checkpoint="run.db"), "changed")
    result = run("bism.Hybrid", logged, checkpoint="run.db", max_evaluations=1500)
    assert outcome(result) == outcome(run("bism.Hybrid", max_evaluations=1500))
    under_way = 1 if workers is None else 8
    assert len(logged.strings) <= 1500 + len(moments) * (CHECKS + under_way)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_stops_the_run_and_loses_nothing():
    body = """
import resource
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
optimizer = optimizer_of("bism.Hybrid", checkpoint="run.db", max_evaluations=400)
try:
    optimizer.run(trap)
except OSError as error:
    assert "cannot be written" in str(error) and 0 < bism.last_result().evaluations < 400
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    optimizer.run(trap)
"""
    subprocess.run(script(body), check=True)
    assert list(table("run.db").id) == list(range(1, 401))
    result = run("bism.Hybrid", checkpoint="run.db", max_evaluations=400)
    assert outcome(result) == outcome(run("bism.Hybrid", max_evaluations=400))


@pytest.mark.parametrize("place", ["callback", "function"])
def test_a_workers_value_is_saved_while_something_else_takes_long(place):
    finished, lock, saved = [], threading.Lock(), []

    def linger(*_):
        time.sleep(0.1)  # for the other worker to finish something
        count = len(finished)
        saved.append(eventually(lambda: len(table()) >= count, 10))

    def function(x):
        if place == "function" and len(finished) >= 300 and lock.acquire(blocking=False):
            linger()
        time.sleep(0.01 * (place == "callback"))
        finished.append(x)
        return trap(x)

    callback = (lambda _: linger() or True) if place == "callback" else None
    with ThreadPoolExecutor(2) as executor:
        options = {"executor": executor, "callback": callback, "max_evaluations": 600}
        result = run("bism.HBOA", function, checkpoint=PATH, **options)
    assert saved == [True]
    assert result.evaluations == len(finished) == len(table())
