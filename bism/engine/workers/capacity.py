"""How many evaluations can run at once, and how many strings keep them busy."""

import sys
from typing import Any

from bism.engine.settings import Options

SHORT_STRING_BITS = 1024
FEW_WORKERS = 8
STRINGS_PER_WORKER = 4


def default_batch_size(n_bits: int, options: Options) -> int:
    """`batch_size` if it is given. Up to 8 workers it is the serial one, and so is the run."""
    if options["batch_size"] is not None:
        return options["batch_size"]
    workers = options["workers"] or executor_capacity(options["executor"]) or 1
    if workers > FEW_WORKERS:
        return min(STRINGS_PER_WORKER * workers, 65_536)
    return 8 if n_bits <= SHORT_STRING_BITS else 16


def executor_capacity(executor: Any) -> int | None:
    """The number of tasks that it runs at once, if it says."""
    if (client := dask_client(executor)) is not None:
        return sum(client.nthreads().values())
    # Executors have no public name for it. These are the standard library's and mpi4py's.
    count = getattr(executor, "_max_workers", None) or getattr(executor, "num_workers", None)
    return count if isinstance(count, int) else None


def dask_client(executor: Any) -> Any:
    """The Client that `executor` is or wraps, or None."""
    if (distributed := sys.modules.get("distributed")) is None:
        return None
    client = getattr(executor, "_client", executor)
    return client if isinstance(client, distributed.Client) else None
