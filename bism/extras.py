"""Optional libraries, and what to say when one is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wraps the imports of an extra's library, so that a failure says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}: this needs the {extra!r} extra; "
            f'in your clone of bism-mohboa, run pip install ".[{extra}]"',
            name=error.name,
        ) from error
