"""Copies of a function draw their own noise, and local workers get on with other pools."""

import copy
import functools
import importlib
import multiprocessing
import pickle
import random
import subprocess
import sys
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from runs import script

import bism
from bism.engine.workers import job, processes

MODULE = """
import os, random
import numpy as np
np.random.seed(0)
random.seed(0)
rng = np.random.default_rng(0)
class Simulator:
    own = random.Random(0)
calls = 0
def f(x):
    global calls
    with open("draws", "a") as file:
        print(rng.random(), np.random.rand(), random.random(), Simulator.own.gauss(), file=file)
    if (calls := calls + 1) == 25:
        os._exit(1)
    return x.sum()
"""


class Copying(Executor):
    """Like processes that take tasks in turn, each of which keeps its copy or serves once."""

    _max_workers = 3

    def __init__(self, keeps):
        self.keeps, self.copies, self.tasks = keeps, {}, 0

    def submit(self, method, order):
        self.tasks += 1
        place = self.tasks % 3 if self.keeps else self.tasks
        if place not in self.copies:
            self.copies[place] = job.load(method.__self__.pickled)
        future = Future()
        future.set_result(pickle.loads(pickle.dumps(self.copies[place].run(order))))
        return future


def values_of(draw, keeps, **options):
    def function(x):
        with open("values", "a") as file:
            print(draw(), file=file)
        return x.sum()

    bism.maximize(function, 30, executor=Copying(keeps), max_evaluations=40, seed=1, **options)
    return Path("values").read_text().split()


def sources():
    rng, legacy, own = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)
    legacy.normal()  # leaves a second value waiting
    holder, sequence = SimpleNamespace(parts=[{"rng": rng}]), np.random.SeedSequence(0)
    philox = np.random.RandomState(np.random.Philox(0))
    return {
        "closure": lambda: rng.random(),
        "default": lambda rng=rng: rng.random(),
        "legacy": legacy.normal,
        "legacy-philox": philox.rand,
        "python": own.random,
        "from-random-import": random.gauss,
        "partial": functools.partial(np.random.normal, 0),
        "held": lambda: holder.parts[0]["rng"].random(),
        "spawned": lambda: rng.spawn(1)[0].random(),
        "sequence": lambda: np.random.default_rng(sequence.spawn(1)[0]).random(),
    }


@pytest.mark.parametrize("options", [{}, {"noisy": True}], ids=str)
@pytest.mark.parametrize("keeps", [True, False])
@pytest.mark.parametrize("source", sources())
def test_copies_draw_their_own_noise(source, keeps, options, monkeypatch):
    monkeypatch.setattr(job, "perf_counter", lambda: 0.0)
    values = values_of(sources()[source], keeps, **options)
    assert len(set(values)) == len(values) == 40


def fixed_functions():
    rng, own, kept = np.random.default_rng(0), random.Random(), []
    return {
        "made": lambda: np.random.default_rng(1).random(),
        "seeded": lambda: own.seed(1) or own.random(),
        "cloned": lambda: copy.deepcopy(rng).random(),
        "seeded-and-cloned": lambda: own.seed(1) or own.random() + copy.deepcopy(rng).random(),
        "drawn-once": lambda: (kept or kept.append(rng.random()) or kept)[0],
    }


@pytest.mark.parametrize("keeps", [True, False])
@pytest.mark.parametrize("kind", fixed_functions())
def test_a_fixed_function_stays_the_same(kind, keeps, monkeypatch):
    monkeypatch.setattr(job, "perf_counter", lambda: 0.0)
    assert set(values_of(fixed_functions()[kind], keeps)) == {str(fixed_functions()[kind]())}


def test_a_generator_that_cannot_be_seeded_is_refused():
    class Stubborn(random.Random):
        def seed(self, *_):
            if getattr(self, "seeded", False):
                raise NotImplementedError
            self.seeded = True

    with pytest.raises(ValueError, match="Stubborn cannot be seeded afresh"):
        values_of(Stubborn().random, True, noisy=True, on_error="skip")


def test_threads_leave_generators_alone():
    rng, twin = np.random.default_rng(0), np.random.default_rng(0)
    with ThreadPoolExecutor(2) as pool:
        bism.maximize(lambda x: rng.random(), 9, noisy=True, executor=pool, max_evaluations=20)
    assert rng.random() == twin.random(21)[-1]


def test_restarted_workers_do_not_repeat_a_modules_noise(monkeypatch):
    Path("simulator.py").write_text(MODULE)
    monkeypatch.syspath_prepend(Path.cwd())
    function = importlib.import_module("simulator").f
    bism.maximize(function, 30, workers=2, noisy=True, on_error="skip", max_evaluations=60)
    draws = Path("draws").read_text().split()
    assert len(set(draws)) == len(draws) == 4 * 60


def test_the_commands_workers_do_not_repeat_a_files_noise():
    Path("model.py").write_text(MODULE)
    options = "--bits 30 --maximize --noisy --workers 2 --on-error skip --max-evaluations 60"
    command = [sys.executable, "-m", "bism", "solve", "model.py:f", *options.split()]
    subprocess.run(command, check=True, capture_output=True)
    draws = Path("draws").read_text().split()
    assert len(set(draws)) == len(draws) == 4 * 60


def test_workers_get_bits_that_count_and_mask():
    weights = np.array([0, 0, 5, -5])
    result = bism.maximize(lambda x: x[0] + x[1] + weights[x].sum(), 4, workers=1)
    assert result.fitness == 7


def test_sys_exit_is_an_error():
    with ThreadPoolExecutor(1) as pool:
        for where in {"executor": pool}, {"workers": 1}:
            with pytest.raises(RuntimeError, match=r"sys\.exit\(0\)"):
                bism.maximize(lambda x: sys.exit(0), 9, **where)


def test_workers_start_in_another_pools_worker():
    call = functools.partial(bism.maximize, np.count_nonzero, 4, workers=1)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(call).fitness == 4


def test_joblib_managers_and_shared_memory_are_not_disturbed():
    body = """
import joblib, multiprocessing.shared_memory
memory = multiprocessing.shared_memory.SharedMemory(create=True, size=1)
with multiprocessing.Manager() as manager:
    seen = manager.list()
    bism.maximize(lambda x: seen.append(memory.buf[0]) or 0, 2, workers=1, noisy=False)
    assert len(seen) == 4
joblib.Parallel(2)(joblib.delayed(np.sum)(np.ones(400_000)) for _ in range(4))
memory.unlink()
"""
    done = subprocess.run(script(body), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_module_that_starts_workers_on_import_is_told_so():
    Path("eager.py").write_text("import bism\ndef f(x): return 0\nbism.maximize(f, 4, workers=1)")
    done = subprocess.run([sys.executable, "-c", "import eager"], capture_output=True, text=True)
    assert "put the run under `if __name__" in done.stderr


def test_windows_refuses_more_workers_than_it_can_wait_for(monkeypatch):
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(ValueError, match="at most 60 on Windows, not 61"):
        bism.maximize(np.count_nonzero, 4, workers=61)
