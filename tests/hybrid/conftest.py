import importlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SETUP = """
import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

stable_abi = [("Py_LIMITED_API", "0x030B0000")]  # a subclass must be built as its base was
extension = Extension("handles", ["handles.pyx"], [numpy.get_include()], stable_abi)
setup(ext_modules=cythonize([extension], include_path=["staged"]), packages=[], py_modules=[])
"""


@pytest.fixture(scope="session")
def handles(tmp_path_factory):
    """handles.pyx, with the part that architecture.md shows."""
    pytest.importorskip("Cython")
    folder = tmp_path_factory.mktemp("handles")
    staged = shutil.copytree(CHECKOUT / "_ext", folder / "staged/bism/_ext")
    for package in [staged.parent, *staged.glob("**/")]:
        (package / "__init__.py").touch()
    page = (CHECKOUT / "docs/architecture.md").read_text("utf-8")
    [example] = re.findall(r"```cython\n(.*?)```", page, re.DOTALL)
    source = Path(__file__).with_name("handles.pyx").read_text("utf-8")
    (folder / "handles.pyx").write_text(f"{source}\n{example}", "utf-8")
    (folder / "setup.py").write_text(SETUP)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFLAGS", "-O0")
        command = [sys.executable, "setup.py", "build_ext", "--inplace"]
        built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert built.returncode == 0, built.stdout + built.stderr
        patch.syspath_prepend(folder)
        return importlib.import_module("handles")
