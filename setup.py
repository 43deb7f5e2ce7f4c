"""Builds every Cython source in _ext/ into bism._ext, for the stable ABI where there is one."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCES = Path("_ext")
PACKAGE = Path("bism/_ext")
STAGE = Path("build/cython")  # Cython looks for a module's declarations under its full name
MEMORYVIEWS = "bism._ext._memoryviews"  # Cython's own support code, compiled once for all modules
PUBLIC = ["popcount.h", "popcount.pxd", "population.pxd", "workspace.pxd", "core/bits.pxd"]
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")  # free-threaded CPython has none

if sys.platform == "win32":
    FLAGS = ["/O2"]
else:
    # A CFLAGS variable drops Python's -O3. Fused multiply-adds would make runs differ by CPU.
    FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-Werror=implicit-function-declaration"]
    FLAGS.append("-fno-math-errno")  # lets a square root be one instruction
    FLAGS.append("-fno-trapping-math")  # lets a loop with a comparison in it vectorize
    FLAGS.append("-Wno-unused-const-variable")  # Cython emits docstrings that it may not use
if sys.platform == "linux":
    FLAGS.append("-fno-plt")  # the stable ABI makes a call of each access to a list


class BuildWithDeclarations(build_ext):
    """Also installs what other Cython code may cimport."""

    def run(self) -> None:
        super().run()
        for name in PUBLIC:
            target = Path("." if self.inplace else self.build_lib, PACKAGE, name)
            shutil.copyfile(SOURCES / name, target)


def extension(source: Path) -> Extension:
    return Extension(
        ".".join(source.relative_to(STAGE).with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[SOURCES.as_posix(), numpy.get_include()],
        depends=[header.as_posix() for header in SOURCES.glob("*.h")],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
        extra_compile_args=FLAGS,
        py_limited_api=STABLE_ABI,
    )


if __name__ == "__main__":
    staged = shutil.copytree(SOURCES, STAGE / PACKAGE, dirs_exist_ok=True)
    for folder in [staged.parent, *staged.glob("**/")]:
        (folder / "__init__.py").touch()
    sources = [staged / path.relative_to(SOURCES) for path in sorted(SOURCES.rglob("*.pyx"))]
    setup(
        ext_modules=cythonize(
            [extension(source) for source in [*sources, staged / "_memoryviews.c"]],
            include_path=[STAGE.as_posix()],
            nthreads=os.cpu_count() or 1,
            shared_utility_qualified_name=MEMORYVIEWS,
            compiler_directives={
                "language_level": 3,
                "boundscheck": False,
                "wraparound": False,
                "initializedcheck": False,
                "cdivision": True,
                "autotestdict": False,
            },
        ),
        cmdclass={"build_ext": BuildWithDeclarations},
        options={
            "bdist_wheel": {"py_limited_api": "cp311" if STABLE_ABI else False},
            "build_ext": {"parallel": os.cpu_count()},
        },
    )
