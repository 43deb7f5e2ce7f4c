import contextvars
import gc
import threading
import time
import tracemalloc
from functools import partial

import numpy as np
import pytest
from reference.populations import chunks

import bism
from bism._ext.core import interrupt

SLACK = 20_000  # bytes of small Python objects, which are not counted


@pytest.fixture(scope="module")
def calls():
    """Each kind of call, on arrays and on packed strings, with threads where they would start."""
    clean, noisy = chunks(3000, 1000), bism.Population(chunks(20_000, 600, noise=0.06))
    network = bism.learn_network(noisy, max_parents=1)
    matrix = bism.simultaneity_matrix(clean[:, :500])
    return {
        "matrix": partial(bism.simultaneity_matrix, clean),
        "partition": partial(bism.partition, matrix),
        "blocks": partial(bism.building_blocks, clean),
        "blocks from columns": partial(bism.building_blocks, clean.astype(float, order="F")),
        "blocks on threads": partial(bism.building_blocks, noisy, n_threads=2),
        "structure": partial(bism.learn_network, clean),
        "structure with noise": partial(bism.learn_network, noisy, n_threads=2),
        "refit": partial(network.refit, noisy, n_threads=2),
    }


def measured(call):
    with bism.measure() as builds:
        call()
    [build] = builds
    return build


def test_peaks_agree_with_tracemallocs(calls):
    for name, call in calls.items():
        call()
        gc.collect()  # empties the free lists, from which an object would come unseen
        tracemalloc.start()
        try:
            build = measured(call)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert build.kind == name.split()[0]
        assert build.peak_bytes == pytest.approx(peak, abs=SLACK), name


def test_totals_and_peaks_agree_with_memrays(calls, tmp_path):
    memray = pytest.importorskip("memray")
    for name, call in calls.items():
        call()
        gc.collect()
        with memray.Tracker(tmp_path / name, trace_python_allocators=True):
            build = measured(call)
        with memray.FileReader(tmp_path / name) as capture:
            total = sum(record.size for record in capture.get_allocation_records())
            peak = capture.metadata.peak_memory
        assert build.peak_bytes == pytest.approx(peak, abs=SLACK), name
        assert build.bytes_allocated == pytest.approx(total, abs=SLACK, rel=0.01), name


def test_a_network_of_1000_bits_peaks_under_4_mb(calls):
    assert measured(calls["structure"]).peak_bytes < 4e6


def test_blocks_of_20000_bits_peak_under_32_mb():
    strings = chunks(2000, 20_000)
    with bism.measure() as builds:
        blocks = bism.building_blocks(strings)
    assert blocks == np.arange(20_000).reshape(-1, 5).tolist()
    assert builds[0].peak_bytes < 32e6


def test_blocks_nest_and_all_steps_adds_sampling():
    strings = chunks(50, 10)
    with bism.measure(all_steps=True) as steps:
        network = bism.learn_network(strings)
        with bism.measure() as builds:
            started = time.perf_counter()
            network.refit(network.sample(10))
            elapsed = time.perf_counter() - started
    bism.building_blocks(strings)
    assert [step.kind for step in steps] == ["structure", "sampling", "refit"]
    assert builds == steps[2:]
    assert 0 < builds[0].seconds < elapsed


def test_other_threads_and_failed_calls_are_left_out():
    with bism.measure() as builds:
        context = contextvars.copy_context()
        thread = threading.Thread(target=context.run, args=(bism.learn_network, [[0, 1]]))
        thread.start()
        thread.join()
        with pytest.raises(ValueError, match="only 0 and 1"):
            bism.learn_network([[2]])
    assert builds == []


class Countdown:
    """A deadline that passes at a given look at the clock."""

    def __init__(self, passes_at):
        self.passes_at, self.looks = passes_at, 0

    def __le__(self, now):
        self.looks += 1
        return self.looks >= self.passes_at


def with_deadline(countdown, call):
    context = contextvars.copy_context()
    context.run(interrupt.deadline.set, countdown)
    context.run(call)
    return countdown.looks


@pytest.mark.parametrize(
    "kernel", [bism.simultaneity_matrix, bism.building_blocks, bism.learn_network]
)
def test_a_kernel_looks_at_the_clock_as_it_works_and_stops_there(kernel):
    small, large = (partial(kernel, chunks(2000, n_bits), n_threads=1) for n_bits in (500, 4000))
    looks = with_deadline(Countdown(np.inf), large)
    assert looks >= 4 * with_deadline(Countdown(np.inf), small) > 0
    halfway = Countdown(looks // 2)
    with pytest.raises(interrupt.OutOfTime):
        with_deadline(halfway, large)
    assert halfway.looks == looks // 2


def test_a_deadline_stops_every_call_and_frees_its_memory(calls):
    token = interrupt.deadline.set(0.0)
    tracemalloc.start()
    try:
        for call in calls.values():
            with pytest.raises(interrupt.OutOfTime):
                call()
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < SLACK
    finally:
        tracemalloc.stop()
        interrupt.deadline.reset(token)
