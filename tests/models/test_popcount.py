import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bism
from bism._ext.popcount import BODIES, shared_ones, supported_bodies

# Checks the kernel on the body it is given, and prints models that every body must agree on.
ON_ONE_BODY = """
import hashlib, pickle
import numpy as np
import bism
from bism._ext.popcount import shared_ones
from reference.linkage import simultaneity
from reference.populations import tangled

for n_strings, n_bits in (1, 1), (63, 33), (1985, 70), (4033, 35), (257, 170), (100_003, 5):
    strings = tangled(n_strings, n_bits, seed=1)
    assert np.array_equal(bism.simultaneity_matrix(strings), simultaneity(strings))
full = np.full((5, 1100), 2**64 - 1, np.uint64)
assert (shared_ones(full, full) == 64 * 1100).all()

strings = tangled(1500, 300, seed=2)
network = bism.learn_network(strings, decision_graphs=True)
sample = network.sample(1100, seed=1)
models = bism.building_blocks(strings, seed=1), network.leaves, network.refit(sample).leaves
print(bism.simd_body(), hashlib.sha256(pickle.dumps(models)).hexdigest())
"""


def run_python(code, body):
    path = os.pathsep.join([str(Path(bism.__file__).parents[1]), str(Path(__file__).parents[1])])
    environment = os.environ | {"BISM_SIMD": body, "PYTHONPATH": path}
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=300
    )


def plain_counts(masks, columns):
    masks, columns = (np.unpackbits(x.view(np.uint8), axis=1) for x in (masks, columns))
    return masks.astype(np.float32) @ columns.astype(np.float32).T


@given(st.integers(1, 70), st.integers(1, 200), st.integers(1, 130), st.integers(0, 2**32))
def test_counts_match_a_matrix_product(n_masks, n_columns, n_words, seed):
    vectors = np.random.default_rng(seed).integers(
        2**64, size=(n_masks + n_columns, n_words), dtype=np.uint64
    )
    masks, columns = vectors[:n_masks], vectors[n_masks:]
    assert np.array_equal(shared_ones(masks, columns), plain_counts(masks, columns))


def test_threads_share_out_a_large_job():
    vectors = np.random.default_rng(1).integers(2**64, size=(1501, 200), dtype=np.uint64)
    counts = shared_ones(vectors[:300], vectors, n_threads=5)
    assert np.array_equal(counts, shared_ones(vectors[:300], vectors, n_threads=1))
    assert np.array_equal(counts[:, ::40], plain_counts(vectors[:300], vectors[::40].copy()))


def test_every_body_is_exact_and_builds_the_same_models():
    digests = set()
    for body in supported_bodies():
        done = run_python(ON_ONE_BODY, body)
        assert done.returncode == 0, done.stderr
        name, digest = done.stdout.split()
        assert name == body
        digests.add(digest)
    assert len(digests) == 1


def test_the_default_is_the_best_body():
    best = max(supported_bodies(), key=BODIES.index)
    assert run_python("import bism; print(bism.simd_body())", "").stdout.strip() == best


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="needs Linux's list of features")
def test_the_supported_bodies_are_those_of_the_cpu():
    features = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"neon": "asimd", "popcnt": "popcnt", "avx2": "avx2", "avx512": "avx512_vpopcntdq"}
    assert supported_bodies() == ["portable", *(b for b in needs if needs[b] in features)]


def test_an_unknown_or_unsupported_body_is_refused():
    absent = next(body for body in BODIES if body not in supported_bodies())
    for body, fault in ("sse9", "is unknown"), (absent, "needs another CPU"):
        error = run_python("import bism; bism.simd_body()", body).stderr
        assert f"ValueError: BISM_SIMD={body} {fault}: choose from portable" in error
