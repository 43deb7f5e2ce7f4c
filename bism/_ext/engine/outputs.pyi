from typing import final

@final
class Outputs:
    def __init__(self, signs: list[float], several: bool) -> None: ...
    @property
    def n_objectives(self) -> int: ...
