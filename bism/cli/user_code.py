"""Loads what FILE.py:NAME or MODULE:NAME refers to."""

import os
import re
import sys
from functools import partial
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from bism.cli.program import USER_MODULE_PREFIX


def is_reference(text: str) -> bool:
    return bool(re.fullmatch(r"(.+\.py|[\w.]+):[^\W\d]\w*", text))


def absolute(text: str) -> str:
    """A path or a reference that means the same in any folder."""
    is_module = is_reference(text) and ".py:" not in text
    return text if is_module else os.path.join(os.getcwd(), os.path.expanduser(text))


def load(reference: str) -> Any:
    if not is_reference(reference):
        raise ValueError(f"expected FILE.py:NAME, not {reference!r}")
    source, name = reference.rsplit(":", 1)
    module = _run_file(Path(source).absolute()) if source.endswith(".py") else import_module(source)
    if not hasattr(module, name):
        raise ValueError(f"{source} defines no {name!r}")
    return getattr(module, name)


def _run_file(path: Path) -> ModuleType:
    """Once, and under a name of its own, since a user's random.py must not replace Python's."""
    name = USER_MODULE_PREFIX + os.fsencode(path).hex()
    if name not in sys.modules:
        spec = spec_from_file_location(name, path)
        assert spec is not None  # as for any name that ends in .py
        assert spec.loader is not None
        sys.path.append(str(path.parent))
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def send_by_value(source: str) -> None:
    """Lets the functions and classes of FILE.py reach workers, which cannot import it."""
    if source.endswith(".py"):
        import cloudpickle

        cloudpickle.register_pickle_by_value(_run_file(Path(source).absolute()))


class UserFunction(partial[Any]):
    """Pickles as its reference, so that a worker runs the file itself, with whatever it loads."""

    reference: str
    attribute: str | None

    def __reduce__(self) -> tuple[Any, ...]:
        return load_function, (self.reference, self.attribute)


def load_function(reference: str, attribute: str | None = None) -> UserFunction:
    """The function referred to or, with `attribute`, the one that a Problem holds there."""
    found = getattr(load(reference), attribute) if attribute else load(reference)
    if not callable(found):
        raise TypeError(f"{reference} is not a function")
    function = UserFunction(found)
    function.reference, function.attribute = reference, attribute
    return function
