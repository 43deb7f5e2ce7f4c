"""A checkpoint keeps all that steers a run, and lives with readers and copies."""

import pickle
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from runs import N_BITS, Logged, optimizer_of, outcome, run, script, trap

import bism
from bism.engine import journal, spare
from bism.engine.rows import read_rows

STORED = Path(__file__).parent / "stored"
SPACE = {"level": ["O1", "O2", "Os"], "unroll": range(1, 99), "on": bism.Array(bool, 9)}


def size_of(point):
    return abs(point["unroll"] - 40) + (point["level"] != "Os") + point["on"].sum()


def ask_sql(statement, path="run.db"):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchone()[0]


def replays_faithfully():
    return ask_sql("SELECT max(stage) FROM evaluations") == 0


def noisy(shift=0, seed=0):
    noise = np.random.default_rng(seed)
    return lambda x: trap(x) + shift + noise.normal()


def test_a_space_and_the_steering_keywords_come_back_and_may_not_change():
    start = {"level": "O2", "unroll": 7, "on": np.ones(9)}
    first = bism.minimize(size_of, SPACE, checkpoint="run.db", initial=start, max_evaluations=15)
    resumed = bism.minimize(size_of, SPACE, checkpoint="run.db", max_evaluations=9999, patience=9)
    whole = bism.minimize(size_of, SPACE, initial=start, seed=first.seed, patience=9)
    assert resumed.costly
    assert resumed.history[: len(whole.history)] == whole.history
    for space, options, words in [
        (SPACE | {"level": ["O2", "O1", "Os"]}, {}, "'level' has changed"),
        (SPACE, {"initial": start | {"unroll": 8}}, "its initial differs"),
        (SPACE, {"costly": False}, "its costly is True"),
    ]:
        with pytest.raises(ValueError, match=words):
            bism.minimize(size_of, space, checkpoint="run.db", **options)


def test_a_costly_run_resumes_on_more_workers_and_on_fewer():
    logged = Logged(trap)
    for budget, workers in [(15, 1), (30, 4), (45, 2), (50, 1)]:
        with ThreadPoolExecutor(workers) as executor:
            options = {"executor": executor, "max_evaluations": budget, "costly": None}
            run("bism.Hybrid", logged, checkpoint="run.db", verify_checkpoint=False, **options)
    assert replays_faithfully()
    assert len(logged.strings) == len(set(logged.strings)) == 50
    assert ask_sql("SELECT group_concat(number) FROM events WHERE kind = 'window'") == "4,2,1"


@pytest.mark.parametrize("method", ["bism.Hybrid", "bism.HBOA"])
@pytest.mark.parametrize("extra", [{}, {"costly": True}, {"noisy": True}])
def test_any_loop_of_ask_and_tell_resumes_where_it_was(method, extra):
    choose, out = np.random.default_rng(0), []
    options = {"constraints": lambda x: 13 - x.sum(), "checkpoint": "run.db"} | extra
    optimizer = optimizer_of(method, **options)
    for _ in range(60):
        out += list(optimizer.ask(choose.integers(6), wait=choose.random() < 0.5))
        choose.shuffle(out)
        told = [out.pop() for _ in range(min(len(out), choose.integers(5)))]
        told += [choose.random(N_BITS) < 0.3] * (choose.random() < 0.2)
        assert not optimizer.finished  # which lets the search move on
        optimizer.tell(told, [trap(x) for x in told])
    shutil.copy("run.db", "copy.db")
    twin = optimizer_of(method, **options | {"checkpoint": "copy.db"})
    assert outcome(twin.result) == outcome(optimizer.result)
    for each in (optimizer, twin):  # values for what the first one asked count in both
        each.tell(out, [trap(x) for x in out])
    assert outcome(twin.result) == outcome(optimizer.result)
    assert np.array_equal(twin.ask(5), optimizer.ask(5))


def test_two_loops_cannot_write_over_each_other():
    first, second = (optimizer_of("bism.Hybrid", checkpoint="run.db") for _ in range(2))
    assert (first.finished, second.finished) == (False, False)
    first.tell(np.ones(N_BITS), 20)
    with pytest.raises(ValueError, match="in use"):
        second.tell(np.zeros(N_BITS), 16)
    assert pickle.loads(pickle.dumps(first)).result.fitness == 20


@pytest.mark.parametrize("extra", [{}, {"noisy": True}])
def test_told_and_known_values_are_kept_once_however_often_a_script_runs(extra):
    for budget in (5, 10):
        optimizer = optimizer_of("bism.Hybrid", **extra)
        optimizer.tell(np.ones(N_BITS), 20)
        known = ([np.zeros(N_BITS)], [16])
        optimizer.run(trap, known=known, max_evaluations=budget, checkpoint="run.db")
        optimizer.tell(np.arange(N_BITS) < budget, 17)
        optimizer.run(trap, max_evaluations=budget + 1, checkpoint="run.db")
    result = run("bism.Hybrid", max_evaluations=20, checkpoint="run.db", **extra)
    rows = read_rows("run.db")
    assert rows.values[rows.told, 0].tolist() == [20, 16, 17, 17]
    assert (result.migrants, len(rows.packed), replays_faithfully()) == (3, 24, True)


def test_a_resume_tries_again_what_raised_but_not_what_gave_nan():
    def fragile(x):
        return np.nan if x[0] and x[1] else 1 // int(x[2] or x[3]) * trap(x)

    options = {"checkpoint": "run.db", "max_evaluations": 80, "verify_checkpoint": False}
    first = run("bism.HBOA", fragile, on_error="skip", **options)
    n_raised = ask_sql("SELECT count(*) FROM events WHERE kind = 'raised'")
    assert 0 < n_raised < first.failures
    for function, calls, failures in [
        (fragile, n_raised, first.failures),
        (trap, n_raised, first.failures - n_raised),
        (trap, 0, first.failures - n_raised),
    ]:
        seen = Logged(function, f"{calls} {failures}.log")
        result = run("bism.HBOA", seen, on_error="skip", **options)
        assert (len(seen.strings), result.failures, result.evaluations) == (calls, failures, 80)
    assert ask_sql("SELECT count(*) FROM evaluations WHERE value_1 IS NULL") == failures
    run("bism.HBOA", **options | {"max_evaluations": 200})
    assert replays_faithfully()


def test_a_healed_evaluation_of_a_noisy_run_is_one_row():
    options = {"checkpoint": "run.db", "max_evaluations": 8, "noisy": True, "on_error": "skip"}
    assert run("bism.Hybrid", lambda x: 1 / int(x[0]), **options).failures
    frame = run("bism.Hybrid", lambda x: 1.0, **options).to_frame()
    assert frame.value.tolist() == [1] * 8


@pytest.mark.parametrize("method", ["bism.Hybrid", "bism.HBOA"])
def test_every_resume_gains_an_evaluation_however_short(method):
    counts = [run(method, checkpoint="run.db", max_seconds=1e-9).evaluations for _ in range(4)]
    assert counts == [1, 2, 3, 4]


@pytest.mark.parametrize("first_budget", [8, 100])
def test_a_run_with_undeclared_noise_resumes(first_budget):
    for seed, (budget, declared) in enumerate([(first_budget, None), (150, None), (200, True)]):
        options = {"checkpoint": "run.db", "max_evaluations": budget, "noisy": declared}
        result = run("bism.Hybrid", noisy(seed=seed), **options)
    assert (result.noise_noticed, result.evaluations, replays_faithfully()) == (True, 200, True)


@pytest.mark.parametrize("budget", [6, 150])
def test_a_noisy_resume_tells_a_changed_function_from_noise(budget):
    options = {"checkpoint": "run.db", "max_evaluations": budget, "noisy": True}
    for seed in range(20):
        run("bism.Hybrid", noisy(seed=seed), **options)
    with pytest.raises(ValueError, match="it has changed"):
        run("bism.Hybrid", noisy(shift=30), **options)


def test_copies_and_readers_cost_no_row_at_a_kill():
    body = """
import glob, shutil, sqlite3, bism.engine.journal
bism.engine.journal.READER_WAIT_MS = 1
calls, readers = [], []
def function(x):
    calls.append(x)
    if len(calls) == 20:
        for name in glob.glob("run.db*"):
            shutil.copy(name, "copy-" + name)
    if len(calls) == 40:  # a reader that never finishes
        readers.append(sqlite3.connect("run.db").execute("SELECT * FROM evaluations"))
    if len(calls) == 60:
        os._exit(1)
    return trap(x)
run("bism.Hybrid", function, checkpoint="run.db")
"""
    assert subprocess.run(script(body)).returncode == 1
    assert ask_sql("SELECT count(*) FROM evaluations", "copy-run.db") == 19
    assert len(read_rows("run.db").packed) == 59
    logged = Logged(trap)
    result = run("bism.Hybrid", logged, checkpoint="run.db", max_evaluations=70)
    assert outcome(result) == outcome(run("bism.Hybrid", max_evaluations=70))
    assert len(logged.strings) == 3 + 11
    assert [path.name for path in Path().glob("run.db*")] == ["run.db"]


def test_rows_that_a_reader_held_up_go_in_when_it_has_finished(monkeypatch):
    monkeypatch.setattr(journal, "READER_WAIT_MS", 1)
    counts, readers = [], []

    def function(x):
        counts.append(ask_sql("SELECT count(*) FROM evaluations"))
        assert len(read_rows("run.db").packed) == len(counts) - 1
        if len(counts) == 4:
            readers.append(connection.execute("SELECT * FROM evaluations"))
        if len(counts) == 7:
            readers.pop().close()
        return trap(x)

    with closing(sqlite3.connect("run.db")) as connection:
        run("bism.Hybrid", function, checkpoint="run.db", max_evaluations=9)
    assert counts == [0, 1, 2, 3, 3, 3, 3, 7, 8]


@pytest.mark.parametrize(("kept", "rows"), [(1, 90), (0.5, 50)])
def test_a_damaged_file_falls_back_on_its_spare(kept, rows, monkeypatch):
    def function(x):
        calls.append(x)
        if len(calls) in (51, 91):
            name = "run.db-spare" if len(calls) == 51 else "run.db"
            shutil.copy(name, name.replace("run", "cut"))
        return trap(x)

    calls = []
    monkeypatch.setattr(spare, "LEAST_SECONDS", 0)
    monkeypatch.setattr(spare, "RUN_PER_COPY", 0)
    monkeypatch.setattr("bism.engine.checkpoint.SYNC_AFTER_SECONDS", 1e9)
    run("bism.Hybrid", function, checkpoint="run.db", max_evaluations=91)
    whole = Path("cut.db").read_bytes()
    Path("cut.db").write_bytes(whole[: int(kept * len(whole))])
    assert run("bism.Hybrid", checkpoint="cut.db", max_evaluations=1).evaluations == rows
    assert sorted(path.name for path in Path().glob("*.db*")) == ["cut.db", "run.db"]


def test_the_path_is_the_one_meant_when_it_was_given(monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    run("bism.Hybrid", checkpoint="~/home.db", max_evaluations=2)
    optimizer = optimizer_of("bism.Hybrid", checkpoint="run.db")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    optimizer.run(trap, max_evaluations=2)
    assert sorted(path.name for path in tmp_path.glob("*.db")) == ["home.db", "run.db"]


def test_format_1_opens_whole_after_a_kill():
    for suffix in ("", "-wal"):
        shutil.copy(STORED / f"checkpoint-1-killed.db{suffix}", f"run.db{suffix}")
    for budget in (40, 60):
        logged = Logged(trap, f"{budget}.log")
        result = bism.maximize(logged, N_BITS, checkpoint="run.db", max_evaluations=budget)
        assert len(logged.strings) == 3 + {40: 10, 60: 20}[budget]
    assert (result.seed, result.failures, result.costly, result.noisy) == (7, 1, False, False)
    assert (ask_sql("PRAGMA user_version"), ask_sql("PRAGMA journal_mode")) == (2, "delete")
    assert [path.name for path in Path().glob("run.db*")] == ["run.db"]


def test_the_stored_file_of_format_2_opens():
    shutil.copy(STORED / "checkpoint-2.db", "run.db")
    stored = read_rows("run.db")
    assert (len(stored.packed), stored.told.sum(), np.isnan(stored.values).sum()) == (31, 1, 1)
    result = bism.minimize(size_of, SPACE, checkpoint="run.db", max_evaluations=35)
    assert (result.seed, result.evaluations, result.failures, result.costly) == (7, 35, 0, True)
    assert result.fitness <= np.nanmin(stored.values)
