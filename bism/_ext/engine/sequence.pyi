from typing import final

from numpy.typing import ArrayLike

from bism._ext.core.random import Random
from bism._ext.engine.outputs import Outputs
from bism._ext.engine.screen import Screen
from bism._ext.engine.search import Search
from bism._ext.engine.standings import Standings

@final
class Sequence:
    def __init__(
        self,
        search: Search,
        outputs: Outputs,
        random: Random,
        noisy: bool | None,
        cache_bytes: int,
        initial: ArrayLike | None,
    ) -> None: ...
    @property
    def search(self) -> Search: ...
    @property
    def outputs(self) -> Outputs: ...
    @property
    def standings(self) -> Standings: ...
    @property
    def moment(self) -> int: ...
    @property
    def noise_noticed(self) -> bool: ...
    def constrain(self, screen: Screen) -> None: ...
