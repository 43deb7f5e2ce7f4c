"""The registry of the hybrid's parts."""

from collections.abc import Collection
from importlib import import_module
from typing import Any

# Each is the class of that name in its own module of _ext/hybrid/. Claims are weighed in this
# order, so a part can yield to the models before it.
PARTS = (
    "guide",
    "solver",
    "regression",
    "surrogate",
    "hierarchy",
    "pyramid",
    "trades",
    "walk",
)

_CLASSES = {
    name: getattr(import_module(f"bism._ext.hybrid.{name}"), name.title()) for name in PARTS
}


def part_classes(without: Collection[str] = ()) -> list[Any]:
    return [part for name, part in _CLASSES.items() if name not in without]
