"""Cython modules in tests/hybrid/, which reach methods that only Cython can call."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
SETUP = """
import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

stable_abi = [("Py_LIMITED_API", "0x030B0000")]  # a subclass must be built as its base was
extension = Extension("{0}", ["{0}.pyx"], [numpy.get_include()], stable_abi)
setup(ext_modules=cythonize([extension], include_path=["staged"]), packages=[], py_modules=[])
"""


class Compiled:
    """The module, built on first use, with the Cython examples of a page of the manual."""

    def __init__(self, name, page=None):
        self._name, self._page = name, page

    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):  # pytest looks at every global
            raise AttributeError(name)
        return getattr(self._module, name)

    @cached_property
    def _module(self):
        sources = [(CHECKOUT / f"tests/hybrid/{self._name}.pyx").read_text("utf-8")]
        if self._page:
            text = (CHECKOUT / self._page).read_text("utf-8")
            sources += re.findall(r"```cython\n(.*?)```", text, re.DOTALL)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            folder = Path(name)
            staged = shutil.copytree(CHECKOUT / "_ext", folder / "staged/bism/_ext")
            for package in [staged.parent, *staged.glob("**/")]:
                (package / "__init__.py").touch()
            (folder / f"{self._name}.pyx").write_text("\n".join(sources), "utf-8")
            command = [sys.executable, "-c", SETUP.format(self._name), "build_ext", "-b", "out"]
            quick = os.environ | {"CFLAGS": "-O0"}
            built = subprocess.run(command, cwd=folder, env=quick, capture_output=True, text=True)
            assert built.returncode == 0, built.stdout + built.stderr
            [library] = (folder / "out").iterdir()
            spec = importlib.util.spec_from_file_location(self._name, library)
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        return module


rule_handles = Compiled("rule_handles")
