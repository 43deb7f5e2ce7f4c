"""Builds every Cython source in _ext/ into bism._ext, for the stable ABI."""

import os
import re
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("_ext")
INSTALLED = Path("bism/_ext")
GENERATED = Path("build/cython")
MEMORYVIEWS = "bism._ext._memoryviews"  # Cython's own support code, compiled once for all modules

if sys.platform == "win32":
    FLAGS = ["/O2"]
else:
    # A CFLAGS variable drops Python's -O3. Fused multiply-adds would make runs differ by CPU.
    FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-Werror=implicit-function-declaration"]
    FLAGS.append("-Wno-unused-const-variable")  # Cython emits docstrings that it may not use


def declarations(module: str, text: str, found: set[Path]) -> set[Path]:
    """The module's own .pxd file, and all that it or `text` cimports, however indirectly."""
    for name in [module, *re.findall(r"^from (bism\S+) cimport", text, re.MULTILINE)]:
        path = Path(*name.split(".")).with_suffix(".pxd")
        if path.exists() and path not in found:
            found.add(path)
            declarations(name, path.read_text("utf-8"), found)
    return found


def extension(name: str, source: Path) -> Extension:
    # Cython misses changes behind a module's own .pxd, because that lies in another folder.
    generated = GENERATED / source.with_suffix(".c")
    if source.suffix == ".pyx" and generated.exists():
        needed = declarations(name, source.read_text("utf-8"), set())
        if any(path.stat().st_mtime > generated.stat().st_mtime for path in needed):
            generated.unlink()
    return Extension(
        name,
        [source.as_posix()],
        include_dirs=[INSTALLED.as_posix(), SOURCES.as_posix(), numpy.get_include()],
        depends=[header.as_posix() for header in INSTALLED.glob("*.h")],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        extra_compile_args=FLAGS,
        py_limited_api=True,
    )


def module_name(source: Path) -> str:
    return ".".join((INSTALLED / source.relative_to(SOURCES)).with_suffix("").parts)


if __name__ == "__main__":
    extensions = [extension(module_name(path), path) for path in sorted(SOURCES.rglob("*.pyx"))]
    GENERATED.mkdir(parents=True, exist_ok=True)
    extensions.append(extension(MEMORYVIEWS, GENERATED / "_memoryviews.c"))
    setup(
        ext_modules=cythonize(
            extensions,
            build_dir=GENERATED.as_posix(),
            include_path=["."],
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
        options={
            "bdist_wheel": {"py_limited_api": "cp311"},
            "build_ext": {"parallel": os.cpu_count()},
        },
    )
