from collections import deque
from typing import Any, final

from bism._ext.core.random import Random
from bism._ext.core.variables import Variables
from bism._ext.engine.search import Search
from bism.measuring import ModelBuild

@final
class Scheduler(Search):
    def __init__(
        self,
        variables: Variables,
        random: Random,
        batch_size: int,
        noisy: bool,
        costly: bool,
        builds: deque[ModelBuild],
        parts: list[Any],
    ) -> None: ...
    @property
    def parts(self) -> list[Any]: ...
    @property
    def blocks(self) -> list[list[int]] | None: ...
    @property
    def terms_checked(self) -> int: ...
    @property
    def terms(self) -> list[dict[tuple[int, ...], float]] | None: ...
