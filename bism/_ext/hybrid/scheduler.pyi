from collections import deque
from collections.abc import Collection
from typing import final

from bism._ext.core.random import Random
from bism._ext.engine.search import Search
from bism.measuring import ModelBuild

PARTS: tuple[str, ...]

@final
class Scheduler(Search):
    def __init__(
        self,
        n_bits: int,
        random: Random,
        batch_size: int,
        noisy: bool,
        builds: deque[ModelBuild],
        without: Collection[str] = (),
    ) -> None: ...
    @property
    def parts(self) -> list[object]: ...
    @property
    def blocks(self) -> list[list[int]] | None: ...
    @property
    def terms(self) -> list[dict[tuple[int, ...], float]] | None: ...
