"""The compiled modules. Their sources are in the top-level _ext/ folder."""

from importlib.util import find_spec

if find_spec("bism._ext.core.bits") is None:
    raise ImportError(
        f"bism was imported from a source folder that has not been built ({__path__[0]}). "
        "Start Python in another folder to use the installed package, "
        "or build this one with 'pip install -e .'"
    )
