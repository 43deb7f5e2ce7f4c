import numpy as np
import pytest

import bism
import mohboa
from bism.profiling import aligned_chunks, profile_models, run_with_snapshots
from mohboa.profiling import profile_run


def test_aligned_chunks():
    clean = aligned_chunks(23, 2000, seed=1)
    assert np.array_equal(clean, clean[:, np.arange(23) // 5 * 5])
    assert len(np.unique(clean, axis=0)) == 32
    flipped = aligned_chunks(23, 2000, flip=0.06, seed=1)
    assert (flipped != clean).mean() == pytest.approx(0.06, abs=0.005)


def test_a_profile_reports_what_measure_does():
    population = bism.Population(aligned_chunks(40, 120, seed=1))
    with bism.measure() as builds:
        bism.building_blocks(population, seed=3)
        bism.learn_network(population, seed=3)
    costs = profile_models(population, repeats=1, seed=3)
    assert [cost[:3] for cost in costs] == [("blocks", 40, 120), ("network", 40, 120)]
    assert [cost[4:] for cost in costs] == [build[2:] for build in builds]


def test_snapshots_span_the_run_and_leave_it_unchanged():
    problem = bism.problems.hiff(64)
    settings = {"direction": "maximize", "population_size": 150, "seed": 1}
    optimizer = bism.BISM.paper(64, **settings)
    result, snapshots = run_with_snapshots(optimizer, problem, 3)
    assert result.history == bism.BISM.paper(64, **settings).run(problem).history
    first, middle, last = snapshots
    assert first <= 300 < middle < last
    assert np.array_equal(snapshots[last], optimizer.population)


def test_sporadic_building_trades_structures_for_refits():
    problem = mohboa.problems.dec3_invdec3(30)
    settings = {"population_size": 100, "max_evaluations": 1500, "seed": 1}
    always, seldom = (profile_run(problem, rebuild_every=n, **settings) for n in (1, 4))
    assert always.steps["refit"].calls == 0
    assert seldom.steps["structure"].calls < always.steps["structure"].calls / 2
    assert all(cost.calls and cost.bytes_allocated for cost in seldom.steps.values())
    assert seldom.other_seconds > 0
