import inspect
import json
import re
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import memray
import numpy as np
import pytest

import bism
import mohboa
from bism.api import method_class
from bism.engine.settings import Options
from bism.problems.reading import READERS
from bism.profiling import aligned_chunks


def fields(command, line):
    return json.loads(command(f"{line} --json").out, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("arguments", "fitness"),
    [
        ("htrap1 --bits 27 --scramble 2", 81),
        ("trap-4 --bits 12 --method hboa --paper --population-size 2e2", 12),
        ("Trap5 --bits 10 --method bism --no-keep-constant", 10),
        ("leading_ones --bits 10", 10),
        ("nk-2 --bits 10 --instance 3", bism.problems.nk(10, 2, 3).target),
        ("ising --bits 9", bism.solve(bism.problems.ising(3), seed=1).fitness),
        ("small.cnf", 4),
        ("small.wcnf", 2),
        ("small.qubo --format qubo --minimize --target -5e0", -5),
        ("small.knapsack --format knapsack", 6.75),
        ("model.py:score --bits 6 --maximize --dtype int8", 6),
        ("model.py:score --bits 6 --maximize --constraints model.py:at_most_three", 3),
        ("model.py:score --bits 4 --maximize --initial small.csv --max-evaluations 1", 2),
        ("model.py:problem --workers 2", 0),
        ("numpy:sum --bits 4 --minimize", 0),
    ],
)
def test_solve(command, arguments, fitness):
    assert fields(command, f"bism solve {arguments} --seed 1")["fitness"] == fitness


def test_solve_gives_the_librarys_result(command):
    expected = bism.solve(bism.problems.onemax(300), seed=5, max_evaluations=99)
    line = "bism solve onemax --bits 300 --seed 5 --max-evaluations 99"
    assert fields(command, line)["x"] == expected.x.tolist()
    out, err = command(line)
    assert "x " + "".join(map(str, expected.x.astype(int))) in out.splitlines()
    assert not err


def test_json_stays_valid_with_an_infinite_value(command):
    assert (
        float(fields(command, "bism solve model.py:boundless --bits 2 --maximize")["fitness"])
        > 1e308
    )


def test_a_checkpoint_resumes(command):
    line = "bism solve model.py:score --bits 30 --maximize --checkpoint run.db --max-evaluations"
    command(f"{line} 50")
    assert 10 <= command(f"{line} 60").out.count("scoring") <= 13


def test_an_error_in_the_function_names_its_line_after_the_result_so_far(command):
    out, err = command("bism solve model.py:fragile --bits 9 --maximize", 2)
    assert "fitness 1\n" in out
    assert err.count("\n") == 1
    assert "model.py, line 22: ZeroDivisionError" in err


def test_the_front_as_csv(command):
    line = "mohboa solve dec3-invdec3 --bits 9 --scramble 1 --front f.csv --reference 0,0"
    result, table = fields(command, line), np.loadtxt("f.csv", delimiter=",", skiprows=1)
    problem = mohboa.problems.dec3_invdec3(9, scramble=1)
    assert table[:, :2].tolist() == problem(table[:, 2:]).tolist() == problem.target[::-1].tolist()
    assert result["hypervolume"] == pytest.approx(9 - 0.06)


def test_directions_and_targets_of_several_objectives(command):
    line = "mohboa solve model.py:pair --bits 6 --directions max,min"
    assert fields(command, line)["front"] == [[6, 4], [5, 3], [4, 2], [3, 1], [2, 0]]
    Path("points").write_text("16 11\r\n\r\n")
    for target in "points", "16,11 7,3":
        line = f"mohboa solve small.mo-knapsack --format mo-knapsack --target {target}"
        assert fields(command, line)["stop_reason"] == "target"


def test_model_uses_the_columns_names(command):
    strings = aligned_chunks(4, 60, 2, seed=1)
    np.savetxt("t.csv", strings, "%d", ";", header="a;b, c;$d;e\\f", comments="")
    assert command("bism model t.csv").out == 'a, "b, c"\n$d, e\\f\n'
    parents = fields(command, "bism model t.csv --network --dot t.dot")["parents"]
    assert parents[:2] in ([[], ["a"]], [["b, c"], []])
    assert '"e\\\\f"' in Path("t.dot").read_text()
    np.save("t.npy", strings)
    assert fields(command, "bism model t.npy")["blocks"] == [[0, 1], [2, 3]]


def test_bisect(command):
    expected = bism.bisect(bism.problems.trap(9, 3), bism.HBOA.paper, runs=2, seed=1)
    found = fields(command, "bism bisect trap3 --bits 9 --method hboa --paper --runs 2 --seed 1")
    assert found["population_size"] == expected.population_size
    assert found["evaluations"] == expected.evaluations
    line = "mohboa bisect onemax-zeromax --bits 30 --max-population 8 --max-evaluations 9"
    assert "no population up to 8" in command(line, 1).out


def test_profiles(command):
    costs = fields(command, "bism profile --bits 10 300 --repeats 1 --memray m.bin")["costs"]
    assert [cost["n_strings"] for cost in costs] == [30, 30, 900, 900]
    captured = memray.FileReader("m.bin").metadata.peak_memory
    assert captured == pytest.approx(costs[-1]["peak_bytes"], rel=0.1)
    assert command("bism profile small.csv").out.splitlines()[1].split()[:3] == ["blocks", "4", "5"]
    line = "mohboa profile trap5-invtrap5 --bits 20 --rebuild-every 1 3 --seed 1"
    always, seldom = fields(command, line)["runs"]
    assert always["steps"]["refit"]["calls"] == 0 < seldom["steps"]["refit"]["calls"]
    assert command(line).out.count("replacement") == 2


@pytest.mark.parametrize(
    "line",
    [
        "bism solve onemax --bits 9 --plot",
        "bism solve hiff --bits 32 --method bism --seed 1 --plot-generations",
        "bism model small.csv --plot",
        "bism model small.csv --network --plot",
        "bism profile --bits 9 --repeats 1 --plot",
        "mohboa solve onemax-zeromax --bits 4 --plot",
        "mohboa profile onemax-zeromax --bits 9 --rebuild-every 2 --plot",
    ],
)
def test_pictures(command, line):
    command(f"{line} picture.svg")
    assert "</svg>" in Path("picture.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bism", "COMMAND"),
        ("bism solve nothing", "no such file, nor one of onemax"),
        ("bism solve hiff", "needs --bits"),
        ("bism solve hiff --bits 60", "--bits must be a power of 2"),
        ("bism solve ising --bits 60", "--bits must be a square"),
        ("bism solve hiff --bits 1.5", "expected a whole number"),
        ("bism solve hiff --bits 8 --minimize", "its own direction"),
        ("bism solve hiff --bits 8 --instance 1", "--instance does not apply"),
        ("bism solve hiff --bits 8 --alpha 1", "--alpha does not apply to the method 'hybrid'"),
        ("bism solve hiff --bits 8 --paper", "--paper does not apply"),
        ("bism solve hiff --bits 8 --max-seconds -1", "--max-seconds must be"),
        ("bism solve hiff --bits 8 --initial small.csv", "strings of 4 bits"),
        ("bism solve hiff --bits 8 --plot no/a.png", "no/a.png: No such file"),
        ("bism solve hiff --bits 8 --plot a.txt", "must end in .png"),
        ("bism solve small.maxcut", "--format"),
        ("bism solve small.maxcut --format cnf", "small.maxcut, line 1: expected the header"),
        ("bism solve small.cnf --bits 9", "has 3"),
        ("bism solve . --format cnf", "directory"),
        ("bism solve model.py", "name the function"),
        ("bism solve absent.py:f", "absent.py: No such file"),
        ("bism solve model.py:absent", "defines no 'absent'"),
        ("bism solve model.py:calls", "not a function"),
        ("bism solve model.py:score --bits 3", "--maximize or --minimize"),
        ("bism model small.cnf", "small.cnf, row"),
        ("bism model small.csv --dot a.dot", "add --network"),
        ("bism model small.csv --network --dot small.csv", "would be overwritten"),
        ("bism bisect ising --bits 9", "--target must be given"),
        ("bism profile --bits 999999", "--bits must be between"),
        ("mohboa solve model.py:score --bits 3 --maximize", "objective"),
        ("mohboa solve knapsack --bits 9 --reference 0", "--reference must be 2 numbers"),
        ("mohboa solve knapsack --bits 9 --target 3 4", "--target must be points"),
        ("mohboa bisect onemax-zeromax --bits 9 --paper", "--n-clusters must be given"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(command, line, cause):
    (message,) = command(line, 2).err.splitlines()
    assert cause in message


def test_a_missing_extra_says_how_to_install_it(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "memray", None)
    assert 'pip install ".[memray]"' in command("bism profile --memray m.bin", 2).err


@pytest.mark.parametrize("package", ["bism", "mohboa"])
def test_every_keyword_has_an_option(command, package):
    methods = import_module(f"{package}.api").METHODS
    keywords = set(Options.__annotations__)
    for method in methods:
        parameters = inspect.signature(method_class(methods, method)).parameters
        keywords |= parameters.keys() - {"n_bits", "direction", "options"}
    listed = command(f"{package} solve --help").out.replace(",", " ").split()
    assert {"--" + keyword.replace("_", "-") for keyword in keywords} <= set(listed)
    assert import_module(f"{package}.cli").PACKAGE.methods == tuple(methods)
    assert import_module("bism.cli").PACKAGE.formats == tuple(READERS)


@pytest.mark.parametrize("package", ["bism", "mohboa"])
def test_help_imports_no_numpy(package):
    argv = [sys.executable, "-X", "importtime", "-m", package, "--help"]
    done = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert "bisect" in done.stdout
    assert "numpy" not in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_ctrl_c_prints_the_result_so_far_and_dies_of_the_signal():
    Path("stop.py").write_text(
        "import itertools, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "calls = itertools.count()\n"
        "def score(x):\n"
        "    return signal.raise_signal(signal.SIGINT) if next(calls) == 20 else x.sum()\n"
    )
    argv = [
        sys.executable,
        *["-m", "bism", "solve", "stop.py:score", "--bits", "50", "--maximize", "--json"],
    ]
    done = subprocess.run(argv, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, "")
    assert json.loads(done.stdout)["stop_reason"] == "interrupted"


def test_paths_are_those_meant_at_the_start(command):
    Path("inner").mkdir()
    Path("moving.py").write_text("import os\nos.chdir('inner')\nscore = sum\n")
    here = Path.cwd()
    options = "--constraints model.py:at_most_three --checkpoint r.db --table t.csv"
    command(f"bism solve moving.py:score --bits 5 --maximize {options}")
    assert (here / "r.db").exists()
    assert (here / "t.csv").exists()


def test_one_failed_file_costs_neither_the_result_nor_another_file(command):
    Path("doomed").mkdir()
    Path("tidy.py").write_text(
        "import shutil\ndef f(x):\n shutil.rmtree('doomed', 1)\n return x[:2]\n"
    )
    line = "mohboa solve tidy.py:f --bits 3 --maximize --table doomed/t.csv --front f.csv"
    out, err = command(line, 2)
    assert "front of 1 point" in out
    assert "t.csv: No such file" in err
    assert Path("f.csv").exists()


@pytest.mark.parametrize("code", ["sys.exit(0)", "f = lambda x: sys.exit(0)"])
def test_sys_exit_is_an_error(command, code):
    Path("quits.py").write_text(f"import sys\n{code}\n")
    assert "sys.exit(0)" in command("bism solve quits.py:f --bits 3 --maximize", 2).err


def test_the_leading_variables_are_printed(command):
    Path("s.toml").write_text("\n".join(f"{name} = {{ from = 0, to = 4 }}" for name in "abcdef"))
    Path("f.py").write_text("def f(p):\n return 9 * p['e'] + 4 * p['b'] + p['a'] / 9\n")
    out = command("bism solve f.py:f --space s.toml --minimize --max-evaluations 80 --seed 1").out
    assert re.fullmatch(r"leading variables.*: e 8\d%, b 1\d%", out.splitlines()[-1])


@pytest.mark.parametrize("home", ["shapes.py", "job.py"])
def test_a_space_of_functions_reaches_workers(command, home):
    space = "def square(v): return v * v\nspace = {'f': [abs, square]}\n"
    Path("shapes.py").write_text(space)
    Path("job.py").write_text(space + "def score(p): return p['f'](3)\n")
    line = f"bism solve job.py:score --space {home}:space --maximize --workers 1"
    assert fields(command, line)["x"] == {"f": "square"}
