import bz2
import csv
import gzip
import itertools
import lzma
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import instances as plain

import bism
import mohboa.problems
from bism._ext.problems.tokens import read_numbers
from bism.problems import scanning
from bism.problems import text as text_module

SAMPLES = Path(__file__).parent / "samples"
INSTANCES = sorted(path for path in SAMPLES.iterdir() if path.suffix not in (".csv", ".txt"))
KNAPSACKS = (SAMPLES / "small.mo-knapsack").read_text()


def read(content, format):
    Path("file").write_bytes(content.encode() if isinstance(content, str) else content)
    if format == "qubo":
        return bism.problems.read("file", format, direction="minimize")
    return (mohboa if format == "mo-knapsack" else bism).problems.read("file", format)


def assert_agrees(problem, text, format):
    if problem.n_bits <= 4:
        strings = list(itertools.product([0, 1], repeat=problem.n_bits))
    else:
        strings = np.random.default_rng(0).integers(0, 2, (4, problem.n_bits)).tolist()
    for x in strings:
        values, constraints = getattr(plain, format.replace("-", "_"))(text, x)
        outputs = problem(x)
        assert isinstance(outputs, bism.Constrained) == bool(constraints)
        assert np.hstack(outputs if constraints else [outputs]).tolist() == values + constraints


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").rstrip().encode(),
        lambda text: ("\n" + text.replace(" ", " \t").replace("\n", " \n\n ")).upper().encode(),
        lambda text: b"# caf\xe9\n" + text.encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: bz2.compress(text.encode()),
        lambda text: lzma.compress(text.encode(), preset=0),
        lambda text: lzma.compress(text.encode(), lzma.FORMAT_ALONE, preset=0),
    ],
)
@pytest.mark.parametrize("path", INSTANCES, ids=lambda path: path.name)
def test_samples_as_users_save_them(path, save, monkeypatch):
    monkeypatch.setattr(text_module, "BLOCK_SIZE", 16)
    text, format = path.read_text(), path.suffix[1:]
    assert_agrees(pickle.loads(pickle.dumps(read(save(text), format))), text, format)


def test_public_instances(data_dir):
    for row in csv.DictReader((data_dir / "index.csv").read_text().splitlines()):
        content = (data_dir / row["file"]).read_bytes()
        problem = read(content, row["format"])
        text = (lzma.decompress(content) if row["file"].endswith(".xz") else content).decode()
        assert_agrees(problem, text, row["format"])
        assert problem.n_bits == int(row["n_bits"])
        assert problem.direction in (row["direction"], (row["direction"],) * 2)
        if row["format"] in ("cnf", "ising") or "knapPI" in row["file"]:
            assert problem.target == float(row["optimum"])


@pytest.mark.parametrize(
    ("n_bits", "count"), [(1, 3), (70, 64), (130, 700), (1500, 200), (9000, 900)]
)
def test_random_instances(n_bits, count):
    random = np.random.default_rng(count)
    clauses = [
        " ".join(map(str, [*random.integers(1, n_bits + 1, k) * random.choice([-1, 1], k), 0]))
        for k in random.integers(0, 5, count)
    ]
    weighted = [f"{random.integers(0, 5)} {clause}" for clause in clauses]
    pairs = np.sort(random.integers(1, n_bits + 1, (count, 2)))
    edges = [f"{i} {j} {random.integers(-9, 9) / 4}" for i, j in pairs]
    for format, lines in [
        ("cnf", [f"p cnf {n_bits} {count}", *clauses]),
        ("wcnf", [f"p wcnf {n_bits} {count}", *weighted]),
        ("wcnf", [f"p wcnf {n_bits} {count} 4", *weighted]),
        ("wcnf", ["0 0", *weighted, f"h {n_bits} 0"]),
        ("qubo", [f"{n_bits} {count}", *edges]),
        ("maxcut", [f"{n_bits} {count}", *edges]),
        ("ising", ["0 " + "0" * (n_bits + 1), str(count), *edges]),
    ]:
        assert_agrees(read("\n".join(lines), format), "\n".join(lines), format)


@given(st.floats(-1e100, 1e100), st.sampled_from(["{}", "{:+.3f}", "{:.9f}", "{:E}", "{:.0f}"]))
def test_numbers_round_as_pythons_do(number, style):
    word = style.format(number)
    assert read_numbers(f"{word}\n".encode(), b"", {}, 0)[0].tolist() == [float(word)]


@pytest.mark.parametrize("top", [10**15, 2**53, 2**53 + 1, 2**63 - 1, 2**64 - 1])
def test_huge_weights_are_compared_with_top_exactly(top):
    problem = read(f"p wcnf 1 3 {top}\n{top - 1} 1 0\n{top} 1 0\n{top + 1} 1 0", "wcnf")
    assert np.hstack(problem([0])).tolist() == [float(top - 1), -2]


def test_an_exact_fit_holds_and_the_least_excess_does_not():
    assert read("3 0.6\n1 0.1\n1 0.2\n1 0.3", "knapsack")([1, 1, 1]).constraints == 0
    assert read("2 1e15\n1 1e15\n1 1", "knapsack")([1, 1]).constraints == -1
    for weights in np.random.default_rng(0).random((20, 30)).tolist():
        text = f"30 {sum(weights)}\n" + "".join(f"1 {weight}\n" for weight in weights)
        assert 0 <= read(text, "knapsack")([1] * 30).constraints < 1e-12


@pytest.mark.parametrize(
    ("format", "text", "target"),
    [
        ("cnf", "p cnf 2 0", 0),
        ("wcnf", "p cnf 2 1\n1 0", 0),
        ("ising", "-1 00\n1\n0 1 1", -1),
        ("ising", "0 00\n1\n0 1 1", None),
        ("knapsack", "2 3\n5 3\n4 2\n1 0", 5),
        ("knapsack", "2 3\n5 3\n4 2\n1 1", None),
    ],
)
def test_a_stored_optimum_is_the_target_if_it_holds(format, text, target):
    assert read(text, format).target == target


def test_a_qubo_needs_a_direction_and_other_files_have_their_own():
    with pytest.raises(ValueError, match=r"Biq Mac.*--minimize or --maximize"):
        bism.problems.read(SAMPLES / "small.qubo", "qubo")
    for direction in "minimize", "maximize":
        problem = bism.problems.read(SAMPLES / "small.qubo", "qubo", direction=direction)
        assert problem.direction == direction
    assert bism.problems.read(SAMPLES / "small.cnf", direction="maximize").direction == "maximize"
    with pytest.raises(ValueError, match="its own direction: maximize"):
        bism.problems.read(SAMPLES / "small.cnf", direction="minimize")


@pytest.mark.parametrize(
    ("format", "text", "same_as"),
    [
        ("maxcut", "3 5\n1 2 3\n2 1 3\n2 2 7\n3 2 1\n2 3 1", "3 2\n1 2 3\n2 3 1"),
        ("maxcut", "4 4\n1 2 3\n2 1 3\n2 3 1\n3 4 1", "4 3\n1 2 6\n2 3 1\n3 4 1"),
        ("ising", "-1 00\n2\n0 1 1\n1 0 1", "-1 00\n1\n0 1 1"),
        ("ising", "-2 00\n2\n0 1 1\n1 0 1", "-2 00\n1\n0 1 2"),
        ("cnf", "p cnf 3 2\n1 -2 0\n2 3\nc end\n%\n0", "p cnf 3 2\n1 -2 0\n2 3 0"),
        ("wcnf", "p wcnf 3 2 9\n9 -2 0\n2 3", "p wcnf 3 2 9\n9 -2 0\n2 3 0"),
        ("wcnf", "4 -2 0\nh 3 1\n\n", "4 -2 0\nh 3 1 0"),
    ],
)
def test_other_ways_to_write_an_instance(format, text, same_as):
    assert_agrees(read(text, format), same_as, format)


def test_only_dimacs_files_need_no_format():
    assert read("p cnf 1 1\n1 0", None).direction == "maximize"
    assert bism.problems.read(SAMPLES / "small.wcnf").direction == "minimize"
    with pytest.raises(ValueError, match=r"does not state its format.*qubo, maxcut"):
        bism.problems.read(SAMPLES / "small.maxcut")


@pytest.mark.parametrize(
    ("format", "text", "line", "cause"),
    [
        ("cnf", "", 1, "ends before the header"),
        ("cnf", "c\n1 2 0", 2, "expected the header"),
        ("cnf", "p cnf x 1", 1, "variables must be a whole number"),
        ("cnf", "p cnf 2000000000 1", 1, "above the limit of 1,000,000"),
        ("cnf", "p cnf 2 99999999999999999999", 1, "above the limit of 10,000,000"),
        ("cnf", "p cnf 2 2", 1, "ends after 0 of the 2 clauses"),
        ("cnf", "p cnf 2 2\n1 0\n", 2, "ends after 1 of the 2 clauses"),
        ("cnf", "p cnf 2 2\n1 2\n2", 3, "ends after 1 of the 2 clauses"),
        ("cnf", "p cnf 2 1\n1 0\n2", 3, "more clauses than the 1"),
        ("wcnf", "p wcnf 2 2\n1 1 0\n2", 3, "after a weight"),
        ("wcnf", "1 1 0\n2", 2, "lacks its closing 0"),
        ("maxcut", "3 3\n2 3 1\n1 2 1\n2 1 1", 3, "both ways"),
        ("maxcut", "2 2\n1 2 1\n2 1 5", 2, "both ways"),
        ("cnf", "p cnf 2 1\n1 0\nc\n2 0\n1 0", 4, "more clauses than the 1"),
        ("cnf", "p cnf 2 1\n\n1 -3 0", 3, "literal -3 is out of range"),
        ("cnf", "p cnf 2 1\n1.5 0", 2, "not whole"),
        ("cnf", "p cnf 2 1\n1 two 0", 2, "found 'two'"),
        ("cnf", "p cnf 2 1\n1 0".encode("utf-16"), 1, "not UTF-8"),
        ("cnf", gzip.compress(b"p cnf 2 1\n1 0", mtime=0)[:12], 1, "cut off"),
        ("wcnf", "1 1\n2 2 0", 1, "lacks its closing 0"),
        ("wcnf", "1 1 0\n-2 2 0", 2, "weight -2 is negative"),
        ("wcnf", "1 1 h 2 0", 1, "starts before"),
        ("wcnf", "1 1 0\nh 1000001 0", 2, "out of range"),
        ("wcnf", "h 0", 1, "no variables"),
        ("qubo", "2 2\n1 2 1\n2 1 1", 3, "mirror image"),
        ("qubo", "2 2\n1 2\n1 1 1", 2, "expected the 3 numbers"),
        ("maxcut", "2 1\n0 1 1", 2, "index 0 is out of range"),
        ("maxcut", "2 1\n1 2 nan", 2, "found 'nan'"),
        ("maxcut", "2 1\n1 2 1e999", 2, "found '1e999'"),
        ("maxcut", "2 1\n1 2 1,5", 2, "found '1,5'"),
        ("maxcut", "2 1\n1 2 1\n1 2 1", 3, "more edges"),
        ("ising", "-1 012\n0", 1, "ground state"),
        ("ising", "-1 01\n1\n1 2 1", 3, "index 2 is out of range"),
        ("knapsack", "2\n1 1\n2 2", 2, "expected the capacity"),
        ("knapsack", "2 5\n1 1", 2, "ends after 1 of the 2 items"),
        ("knapsack", "1 5\n1 1\n3 4", 3, "more items"),
        ("knapsack", "2 5\n1 1\n3 -4", 3, "weight -4 is negative"),
        ("knapsack", "2 5\n1 1\n3 4\n1", 4, "must have 2 bits"),
        ("mo-knapsack", "3 4\n", 1, "expected a title"),
        ("mo-knapsack", KNAPSACKS[:-5], 25, "ends after 1 of the 2"),
        ("mo-knapsack", KNAPSACKS.replace("3 items", "4 items"), 15, "expected 'item'"),
        ("mo-knapsack", KNAPSACKS.replace("2 knap", "1 knap"), 15, "more knapsacks"),
        ("mo-knapsack", KNAPSACKS.replace("2 knap", "2000000 knap"), 1, "above the limit"),
        ("mo-knapsack", KNAPSACKS.replace("+15", ""), 9, "'weight' lacks its number"),
    ],
)
@pytest.mark.parametrize("block_size", [4, 1000])
def test_faults_name_the_line_and_the_cause(format, text, line, cause, block_size, monkeypatch):
    monkeypatch.setattr(text_module, "BLOCK_SIZE", block_size)
    with pytest.raises(ValueError, match=f"^file, line {line}: .*{cause}"):
        read(text, format)


@pytest.mark.parametrize(
    ("format", "start", "piece", "cause"),
    [
        ("cnf", b"", b"\0", "not UTF-8"),
        ("cnf", b"", b"1 ", "characters a line"),
        ("cnf", b"", b"c\n", "lines"),
        ("cnf", b"", b"c" * 99 + b"\n", "characters"),
        ("cnf", b"p cnf 1 1\n", b"1 0\n", "more clauses"),
        ("cnf", b"p cnf 1 1\n", b"1 1 1 1\n", "numbers"),
        ("wcnf", b"", b"1 1 0\n", "numbers"),
        ("maxcut", b"2 1\n", b"1 2 1\n", "more edges"),
    ],
)
def test_a_file_that_expands_to_gigabytes_is_refused(format, start, piece, cause, monkeypatch):
    for name in "MAX_CHARACTERS", "MAX_LINES", "MAX_LINE_LENGTH":
        monkeypatch.setattr(text_module, name, getattr(text_module, name) // 100)
    monkeypatch.setattr(scanning, "MAX_NUMBERS", scanning.MAX_NUMBERS // 100)
    content = gzip.compress(start) + gzip.compress(piece * (10**6 // len(piece))) * 2000
    tracemalloc.start()
    with pytest.raises(ValueError, match=cause):
        read(content, format)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
