"""The command runs outside programs, from a space in a TOML file."""

import json
import os
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from bism.cli.outside import Outside, read_values
from bism.cli.space_file import read_space
from bism.spaces import as_space

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the programs are shell scripts")

SPACE = """
lto = [false, true]
level = ["-O1", "two words", "$(touch hacked)"]
unroll = { from = 1, to = 4 }
"""
SCORE = """
echo "$@" >> calls; echo compiling
[ "$2" = "two words" ] && bonus=10
echo $(( ${1#--unroll=} + ${bonus:-0} )); echo
"""
RUN = "bism solve --space space.toml --maximize --seed 1"
ARGUMENTS = "-- ./score.sh --unroll={unroll} {level} {lto}"


def script(body, space=SPACE):
    Path("space.toml").write_text(space)
    Path("score.sh").write_text(f"#!/bin/sh\n{body}\n")
    Path("score.sh").chmod(0o755)


def pasted(line):
    return subprocess.check_output(line, shell=True, text=True).split()[-1]


def started(line):
    argv = [sys.executable, "-m", *shlex.split(line)]
    environment = os.environ | {"TMPDIR": os.getcwd()}
    return subprocess.Popen(argv, stdout=subprocess.PIPE, env=environment, text=True)


def wait_until(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def is_gone(pid_file):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(Path(pid_file).read_text())).status() == psutil.STATUS_ZOMBIE
    return True


def test_the_result_is_printed_by_name_with_a_command_to_paste(command):
    script(SCORE)
    lines = command(f"{RUN} {ARGUMENTS}").out.splitlines()
    assert lines[0] == "fitness 14"
    assert {'  level = "two words"', "  unroll = 4"} <= set(lines)
    assert pasted(lines[-1]) == "14"
    assert not Path("hacked").exists()


def test_the_point_arrives_on_standard_input_and_scratch_is_fresh(command):
    script(
        '[ -z "$(ls "$1")" ] && touch "$1/x" && echo "$1" >> used && grep -c \'"n": 3\'; true',
        "n = [1, 2, 3]",
    )
    result = json.loads(command(f"{RUN} --json -- ./score.sh {{scratch}}").out)
    assert (result["x"], result["fitness"], result["costly"]) == ({"n": 3}, 1, True)
    assert not any(Path(folder).parent.exists() for folder in Path("used").read_text().split())
    assert pasted(result["command"]) == "1"


def test_several_objectives(command):
    script('echo "$1, $(( $1 * $1 ))"', "f1 = { from = 1, to = 3 }")
    line = "mohboa solve --space space.toml --directions max,min --front f.csv -- ./score.sh {f1}"
    assert command(line).out.endswith("# 1  1\n./score.sh 1\n")
    assert Path("f.csv").read_text().split()[:2] == ["f1_,f2,f1", "3.0,9.0,3"]


def test_arguments():
    point = {"a": "", "b": True, "c": [1, 2], "d": [], "e": 0.5, "f": "{a}"}
    template = ["echo", "{a}", "{b}", "{c}", "-c={c}", "{d}", "{{{e}}}", "{a}{d}", "", "{f}", "}"]
    program = Outside(template, as_space(dict.fromkeys(point, bool)), 1)
    wanted = ["echo", "true", "1", "2", "-c=1,2", "{0.5}", "", "{a}", "}"]
    assert program.arguments(point, "") == wanted


def test_a_failure_shows_the_command_and_its_standard_error(command):
    script('[ "$1" = 2 ] && { seq 99999 >&2; echo no licence >&2; exit 3; }; echo $1', "n = [1, 2]")
    (message,) = command(f"{RUN} -- ./score.sh {{n}}", 2).err.splitlines()
    assert "`./score.sh 2` exited with status 3" in message
    assert message.endswith("no licence")
    out = command(f"{RUN} --on-error skip -- ./score.sh {{n}}").out
    assert "1 evaluation failed, last: `./score.sh 2` exited with status 3: no licence\n" in out


@pytest.mark.parametrize(
    ("output", "count", "values"),
    [
        ("log\r\n 1e3 \r\n\r\n", 1, [1000]),
        ("50%\r-2", 1, [-2]),
        ("1\t2", None, [1, 2]),
        ("[1, 2.5]", 2, [1, 2.5]),
        *[(bad, 1, None) for bad in ("", "3\ndone", "1,5", "1 234", "size: 3", "12 ms", "[]")],
        *[(bad, None, None) for bad in ("1", "1,5 2,5", "1,,2")],
    ],
)
def test_the_last_line_holds_the_values(output, count, values):
    if values is None:
        with pytest.raises(ValueError, match="number"):
            read_values(output, count)
    else:
        assert read_values(output, count) == values


def test_a_timeout_kills_the_programs_children(command):
    script('[ "$1" = 2 ] && { sleep 99 & echo $! > pid; wait; }; echo $1', "n = [1, 2]")
    out = command(f"{RUN} --evaluation-timeout 1 --on-error skip -- ./score.sh {{n}}").out
    assert out.startswith("fitness 1\n")
    wait_until(lambda: is_gone("pid"))


@pytest.mark.parametrize("number", ["SIGTERM", "SIGKILL"])
def test_a_stopped_run_leaves_no_child_and_resumes(command, number):
    hang = "{ sleep 99 & echo $! > p; mv p pid; wait; }"
    script(f'[ "$(cat calls | wc -l)" -ge 6 -a ! -e pid ] && {hang}\n{SCORE}')
    line = f"{RUN} --checkpoint run.db --table t.csv {ARGUMENTS}"
    with started(line) as process:
        wait_until(Path("pid").exists)
        process.send_signal(signal.Signals[number])
        out, _ = process.communicate()
    assert process.returncode == -signal.Signals[number]
    wait_until(lambda: is_gone("pid"))
    if number == "SIGTERM":
        assert "stop reason: interrupted" in out
        assert len(Path("t.csv").read_text().splitlines()) == 7
    with closing(sqlite3.connect("run.db")) as stored:
        assert stored.execute("SELECT count(*) FROM evaluations").fetchone() == (6,)
    assert pasted(command(line).out.splitlines()[-1]) == "14"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bism solve ./score.sh", "--space space.toml --minimize -- ./score.sh"),
        ("mohboa solve ./score.sh --minimize", "mohboa solve --space"),
        ("bism solve --minimize -- ./score.sh {n}", "--space"),
        (f"{RUN} ./score.sh", "-- ./score.sh"),
        (RUN, "give a PROBLEM"),
        (f"bism solve --space space.toml {ARGUMENTS}", "--maximize or --minimize"),
        (f"{RUN} -- score.sh", "write ./score.sh"),
        (f"{RUN} -- ./model.py", "not executable"),
        (f"{RUN} -- ./score.sh {{levle}}", "{levle}, which names no variable"),
        (f"{RUN} --vectorized {ARGUMENTS}", "--vectorized does not apply"),
        (f"{RUN} --table score.sh {ARGUMENTS}", "would be overwritten"),
    ],
)
def test_a_mistake_gets_one_line(command, line, cause):
    script(SCORE)
    (message,) = command(line, 2).err.splitlines()
    assert cause in message


@pytest.mark.parametrize(
    ("entry", "kind", "values"),
    [
        ("[false, true]", "choice", [False, True]),
        ("[1, 4]", "ordered", [1, 4]),
        ("{ choice = [1, 4], shape = [2, 3] }", "choice", [1, 4]),
        ('{ ordered = ["s", "l"] }', "ordered", ["s", "l"]),
        ('{ subset = ["a", "b"], size = { from = 1, to = 2 } }', "size", [1, 2]),
        ("{ from = 1, to = 8 }", "ordered", {"range": [1, 9, 1]}),
        ("{ from = 0, to = 0.35, step = 0.1 }", "ordered", [0.0, 0.1, 0.2, 0.3]),
        ("{ from = -0.3, to = 0.3, steps = 3 }", "ordered", [-0.3, 0.0, 0.3]),
        ("{ from = 1e-4, to = 0.1, steps = 4, log = true }", "ordered", [1e-4, 1e-3, 0.01, 0.1]),
        ("{ from = 2, to = 16, steps = 4, log = true }", "ordered", [2, 4, 8, 16]),
    ],
)
def test_the_space_file(entry, kind, values):
    Path("s.toml").write_text(f"\ufeffv = {entry}\r\n", "utf-8")
    assert repr(read_space("s.toml").to_json()[0][kind]) == repr(values)


@pytest.mark.parametrize(
    "entry",
    [
        *['"text"', "[]", "[1, 1]", "[2020-01-01]", "{ a = [1] }", "{ from = 1 }"],
        *["{ from = 2, to = 1 }", "{ from = 0.1, to = 1 }", "{ from = 1, to = 2, stpes = 3 }"],
        *["{ from = 0, to = 1, steps = 3, log = true }", "{ from = 0, to = 1, steps = 1e12 }"],
        *["{ subset = [1, 2], size = [1, 2] }", "{ choice = [1], shape = 1_000_000_000 }"],
    ],
)
def test_a_bad_variable_in_the_file_is_named(entry):
    Path("s.toml").write_text(f"culprit = {entry}")
    with pytest.raises(ValueError, match=r"s\.toml: .*'culprit'"):
        read_space("s.toml")
