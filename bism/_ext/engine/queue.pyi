from collections.abc import Iterator
from typing import final

from bism._ext.engine.trial import Trial

@final
class Queue:
    def __iter__(self) -> Iterator[Trial]: ...
