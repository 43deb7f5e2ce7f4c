"""Builds the example of docs/models.md, as code outside the project would."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from reference.populations import chunks

import bism

PAGE = Path(__file__).parents[2] / "docs" / "models.md"

SETUP = """
from Cython.Build import cythonize
from setuptools import Extension, setup

extension = Extension("nearest", ["nearest.pyx"], include_dirs=[{headers!r}])
setup(ext_modules=cythonize([extension], include_path=[{site!r}]), py_modules=[])
"""

MORE = """
from bism._ext.popcount cimport hamming_distances

cdef extern from "popcount.h":
    int bism_supported_bodies()

def bodies():
    return bism_supported_bodies()

def from_first(Population population, int a, int b):
    cdef int chosen[2]
    cdef uint32_t found[2]
    chosen[0], chosen[1] = a, b
    hamming_distances(population.rows, population.rows, population.n_words, chosen, 2, found)
    return found[0], found[1]
"""


def test_other_cython_code_can_use_the_population_and_the_kernel(tmp_path, monkeypatch):
    pytest.importorskip("Cython")
    package = Path(bism.__file__).parent
    [example] = re.findall(r"```cython\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    Path("nearest.pyx").write_text(example + MORE)
    Path("setup.py").write_text(
        SETUP.format(headers=str(package / "_ext"), site=str(package.parent))
    )
    monkeypatch.setenv("CFLAGS", "-O0")
    command = [sys.executable, "setup.py", "build_ext", "--inplace"]
    built = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert built.returncode == 0, built.stdout + built.stderr
    monkeypatch.syspath_prepend(tmp_path)
    import nearest

    strings = chunks(70, 150, size=1)
    population, expected = bism.Population(strings), (strings != strings[0]).sum(axis=1)
    assert np.array_equal(nearest.distances_from_first(population), expected)
    assert nearest.from_first(population, 69, 3) == (expected[69], expected[3])
    assert nearest.bodies() & 1
