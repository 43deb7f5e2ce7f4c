import logging
import os
import time

import numpy as np
import pytest
from runs import (
    METHODS,
    Heavy,
    Logged,
    eventually,
    first_strings,
    function_of,
    outcome,
    run,
    text,
    trap,
)

import bism

distributed = pytest.importorskip("distributed")

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}


def cluster_of(n_workers):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=True,
        scheduler_kwargs={
            "allowed_failures": 0,
            "dashboard": False,
            "dashboard_address": "127.0.0.1:0",
        },
        **LOOPBACK,
    )


@pytest.fixture(scope="module")
def client():
    with cluster_of(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def functions_held(client):
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    return [name for names in plugins.values() for name in names if name.startswith("bism")]


@pytest.mark.parametrize("method", METHODS)
def test_dask_gives_the_serial_result(method, client):
    function = function_of(method)
    result = run(method, lambda x: function(x), executor=client, max_evaluations=301)
    assert outcome(result) == outcome(run(method, max_evaluations=301))


def test_the_function_is_sent_once_to_each_worker_and_then_freed(client):
    heavy = Heavy()
    run("bism.HBOA", heavy, executor=client, max_evaluations=200)
    loads = heavy.path.read_text().split()
    assert len(loads) == len(set(loads)) == 2
    assert not functions_held(client)


def test_each_worker_decodes_points_and_draws_its_own_noise(client):
    rng, path = np.random.default_rng(0), os.path.abspath("draws")

    def function(point):
        with open(path, "a") as file:
            print(rng.random(), file=file)
        return point["shape"](point["size"]) + (point["flags"][0] + point["flags"][1])

    shapes = bism.Choice([lambda n: -n, lambda n: n])
    space = {"shape": shapes, "size": range(5), "flags": bism.Array(bool, 2)}
    result = bism.maximize(function, space, executor=client, noisy=True, max_evaluations=200)
    assert (result.fitness, result.x["size"]) == (6, 4)
    assert len(set(np.loadtxt(path))) == result.evaluations


def test_equal_strings_are_not_merged(client):
    logged = Logged(lambda x: x.sum())
    bism.maximize(logged, 2, noisy=True, executor=client.get_executor(), max_evaluations=30)
    assert len(logged.strings) == 30


def test_a_stop_counts_long_evaluations_that_are_under_way(client):
    logged = Logged(lambda x: time.sleep(1) or trap(x))
    result = run("bism.Hybrid", logged, executor=client, max_seconds=0.5)
    assert (result.stop_reason, result.evaluations) == ("max_seconds", len(logged.strings))


def test_the_function_is_freed_when_its_client_goes_away(client):
    other = distributed.Client(client.cluster, set_as_default=False)
    with pytest.raises(Exception, match=r"(?i)clos|cancel"):
        run("bism.Hybrid", executor=other, callback=lambda result: other.close())
    assert eventually(lambda: not functions_held(client))


def test_a_death_fails_only_its_own_string(client):
    fatal = first_strings(30)[-1]
    result = run(
        "bism.Hybrid",
        lambda x: os._exit(1) if text(x) == fatal else trap(x),
        executor=client,
        on_error="skip",
        max_evaluations=80,
    )
    serial = run(
        "bism.Hybrid", lambda x: np.nan if text(x) == fatal else trap(x), max_evaluations=80
    )
    assert outcome(result, "last_failure") == outcome(serial, "last_failure")
    assert "KilledWorker" in result.last_failure


def test_max_seconds_ends_a_run_on_a_cluster_with_no_workers():
    with cluster_of(0) as cluster, distributed.Client(cluster, set_as_default=False) as empty:
        with pytest.raises(RuntimeError, match="no string has been evaluated"):
            run("bism.Hybrid", executor=empty, max_seconds=0.2)
        assert eventually(lambda: not cluster.scheduler.tasks)
