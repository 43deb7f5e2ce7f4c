"""Imports go one way, and nothing heavy is loaded before it is needed."""

import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent

# A module may import from its own layer and from those above it in this list.
LAYERS = [
    "bism._lazy bism.checks bism.constrained bism.extras bism.measuring bism.seeds bism.strings "
    "bism.files "
    "bism.problem bism.spaces bism._ext",
    "bism.linkage bism.network",
    "bism.engine bism._ext.engine",
    "bism.methods bism._ext.hybrid",
    "bism.api bism.adapters",
    "bism.problems bism._ext.problems bism.bisection",
    "bism.profiling",
    "bism.plots",
    "bism.cli bism.__main__",
    "mohboa",
]
DEPTHS = {prefix: depth for depth, layer in enumerate(LAYERS) for prefix in layer.split()}


def depth_of(module):
    while module not in DEPTHS:
        module = module[: module.rindex(".")]
    return DEPTHS[module]


def sources():
    for folder in ("bism", "mohboa", "_ext"):
        for path in sorted((CHECKOUT / folder).rglob("*")):
            if path.suffix in (".py", ".pyx", ".pxd"):
                name = ".".join(path.relative_to(CHECKOUT).with_suffix("").parts)
                name = re.sub(r"^_ext", "bism._ext", name).removesuffix(".__init__")
                if name != "bism":
                    yield name, path.read_text("utf-8")


def test_no_module_imports_from_a_later_layer():
    upward = [
        (name, imported)
        for name, text in sources()
        for imported in re.findall(r"^\s*(?:from|import) (bism\.[\w.]+|mohboa[\w.]*)", text, re.M)
        if depth_of(imported) > depth_of(name)
    ]
    assert not upward


def test_imports_form_no_circle():
    imports = {}
    for name, text in sources():
        found = re.findall(r"^\s*from ((?:bism|mohboa)\.[\w.]+) c?import", text, re.M)
        # `from package import module` names the package, which is no dependency of its own.
        imports.setdefault(name, set()).update(set(found) - {name, name.rpartition(".")[0]})
    order = list(TopologicalSorter(imports).static_order())  # a circle raises
    assert order.index("bism.engine.checkpoint") < order.index("bism.engine.optimizer")


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import bism, mohboa", "numpy"),
        (
            "import bism; bism.maximize(lambda x: x.sum(), 9)",
            "mohboa moocore tqdm sqlite3 matplotlib scipy sklearn pymoo optuna ioh dask",
        ),
    ],
)
def test_libraries_load_only_when_used(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not set(subprocess.check_output(command, text=True).split()) & set(unwanted.split())
