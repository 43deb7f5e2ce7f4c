import shlex
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import pytest

MODEL = """
import bism
print("loading")

def score(x):
    print("scoring")
    return int(x.sum())

def pair(x):
    return int(x.sum()), int(x[:4].sum())

def at_most_three(x):
    return 3 - int(x.sum())

def boundless(x):
    return float("inf")

calls = []

def fragile(x):
    calls.append(x)
    return 1 / (5 - len(calls))

problem = bism.Problem(score, 6, "minimize", target=0)
"""


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """Runs a command line in this process, beside the samples and a model.py."""
    shutil.copytree(Path(__file__).parents[1] / "problems/samples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.py").write_text(MODEL)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(line, status=0):
        program, *argv = shlex.split(line)
        try:
            code = import_module(f"{program}.cli").main(argv)
        except SystemExit as stop:
            code = stop.code
        captured = capfd.readouterr()
        assert code == status, captured.err
        return captured

    return run
